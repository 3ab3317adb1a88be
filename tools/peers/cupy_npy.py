"""`cupy_npy.py write FILE` makes a 1 GiB .npy file. `cupy_npy.py verify FILE` loads it, runs twice.cu and verifies."""

import pathlib
import sys

import cupy as cp
import numpy as np

mode, file = sys.argv[1:]
if mode == "write":
    np.save(file, cp.random.default_rng(1).random(1 << 28, dtype=np.float32).get())
else:
    a = cp.asarray(np.load(file))
    out = cp.empty_like(a)
    kernel = cp.RawKernel(pathlib.Path(__file__).with_name("twice.cu").read_text(), "twice")
    kernel((a.size // 256,), (256,), (a, out, np.uint64(a.size)))
    assert cp.allclose(out, 2 * a)
