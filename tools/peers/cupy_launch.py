"""Launches kernels on random data, for a profiler to time: `cupy_launch.py JSON TIMES`. See bench/timing.py."""

import json
import pathlib
import sys

import cupy as cp
import numpy as np

rng = cp.random.default_rng(1)
for launch in json.loads(sys.argv[1]):
    module = cp.RawModule(code=pathlib.Path(launch["source"]).read_text(), name_expressions=[launch["kernel"]])
    kernel = module.get_function(launch["kernel"])
    buffers = [rng.random(elements, dtype=dtype) for dtype, elements in launch["buffers"]]
    scalars = [np.dtype(dtype).type(value) for dtype, value in launch["scalars"]]
    for _ in range(int(sys.argv[2])):
        kernel(tuple(launch["grid"]), tuple(launch["block"]), (*buffers, *scalars))
    cp.cuda.Device().synchronize()
