"""Prints the median seconds of cuBLAS's fp32 product or of a device-to-device copy: `cupy_rates.py matmul|copy N`."""

import itertools
import os
import statistics
import sys

import cupy as cp

os.environ["CUPY_TF32"] = "0"
mode, n = sys.argv[1], int(sys.argv[2])
a, b, c = (2 * cp.random.default_rng(k).random((n, n) if mode == "matmul" else n, cp.float32) - 1 for k in range(3))
events = [cp.cuda.Event() for _ in range(32)]
for event in events:
    if mode == "matmul":
        cp.matmul(a, b, out=c)
    else:
        c.data.copy_from_device_async(a.data, a.nbytes)
    event.record()
events[-1].synchronize()
print(statistics.median(cp.cuda.get_elapsed_time(*pair) for pair in itertools.pairwise(events)) / 1e3)
