"""Tune matmul.cu with Kernel Tuner, every configuration verified: `kernel_tuner_matmul.py N`."""

import pathlib
import sys
import time

import numpy as np
from kernel_tuner import tune_kernel

n = int(sys.argv[1])
rng = np.random.default_rng(1)
a, b = (rng.random((n, n), dtype=np.float32) for _ in range(2))
space = {
    "TILE": [8, 16, 32, 64],
    "ROWS": [1, 2, 4, 8],
    "UNROLL": [1, 2, 3, 4, 6, 8, 16, 32],
    "block_size_x": [8, 16, 32, 64],
    "block_size_y": [1, 2, 4, 8, 16, 32, 64],
}
start = time.perf_counter()
results, _ = tune_kernel(
    "matmul",
    pathlib.Path(__file__).with_name("matmul.cu").read_text(),
    (n, n),
    [a, b, np.zeros_like(a), np.int32(n)],
    space,
    lang="cupy",
    quiet=True,
    restrictions=["block_size_x == TILE", "block_size_y * ROWS == TILE", "block_size_x * block_size_y <= 1024"],
    grid_div_x=["TILE"],
    grid_div_y=["TILE"],
    answer=[None, None, a @ b, None],
    atol=1e-2,
)
took = time.perf_counter() - start
parts = {
    k: round(sum(r.get(k, 0) for r in results) / 1e3, 2)
    for k in ("compile_time", "verification_time", "benchmark_time")
}
print(f"{len(results)} configurations in {took:.2f} s {parts}; best {min(r['time'] for r in results):.4f} ms")
