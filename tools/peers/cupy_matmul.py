"""Compile, run and verify matmul.cu with CuPy: `cupy_matmul.py N numpy|cupy` picks where the reference runs."""

import pathlib
import sys

import cupy as cp
import numpy as np

n, xp = int(sys.argv[1]), {"numpy": np, "cupy": cp}[sys.argv[2]]
rng = xp.random.default_rng(1)
a, b = (rng.random((n, n), dtype=np.float32) for _ in range(2))
c = cp.empty((n, n), np.float32)
kernel = cp.RawKernel(pathlib.Path(__file__).with_name("matmul.cu").read_text(), "matmul")
kernel((n // 16, n // 16), (16, 16), (cp.asarray(a), cp.asarray(b), c, np.int32(n)))
assert xp.allclose(c if xp is cp else c.get(), a.astype(np.float64) @ b.astype(np.float64), rtol=1e-4)
