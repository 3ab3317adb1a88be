"""Fill, run and verify a vector subtraction with CuPy: `cupy_subtract.py N numpy|cupy`."""

import sys

import cupy as cp
import numpy as np

n, xp = int(sys.argv[1]), {"numpy": np, "cupy": cp}[sys.argv[2]]
rng = xp.random.default_rng(1)
a, b = (rng.random(n, dtype=np.float32) for _ in range(2))
c = cp.empty(n, np.float32)
kernel = cp.RawKernel(
    """extern "C" __global__ void subtract(const float* a, const float* b, float* c, size_t n) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x; if (i < n) c[i] = a[i] - b[i]; }""",
    "subtract",
)
kernel(((n + 255) // 256,), (256,), (cp.asarray(a), cp.asarray(b), c, np.uint64(n)))
assert xp.allclose(c if xp is cp else c.get(), a - b)
