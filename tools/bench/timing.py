"""The runner's kernel times beside Nsight Compute's."""

import csv
import json
import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bench.machine import MANIFESTS, PEERS, ROOT, Machine, first_run, need_gpu, need_module, need_program
from bench.process import run
from bench.rows import Failed, Row, seconds

LAUNCHES = 7  # Of each kernel under Nsight Compute. The first only warms the caches.


@dataclass(frozen=True)
class Case:
    name: str  # Of the manifest, the source and the kernel.
    sizes: dict[str, int]  # The manifest's params, which are also the kernel's last arguments.
    size_type: str
    buffers: list[int]  # The elements of each.
    element_type: str = "float32"

    def launch(self, result: Any) -> dict[str, Any]:
        """What peers/cupy_launch.py needs to repeat the runner's launch."""
        return {
            "source": str(ROOT / "kernels_src" / f"{self.name}.cu"),
            "kernel": self.name,
            "grid": result["launch"]["gridDim"],
            "block": result["launch"]["blockDim"],
            "buffers": [[self.element_type, elements] for elements in self.buffers],
            "scalars": [[self.size_type, size] for size in self.sizes.values()],
        }


CASES = [
    Case("subtract", {"n": 16}, "uint64", [16] * 3),
    Case("increment", {"n": 1 << 20}, "uint64", [1 << 20], "float64"),
    Case("transpose", {"rows": 1024, "columns": 1536}, "int32", [1024 * 1536] * 2),
    Case("softmax", {"rows": 8192, "columns": 256}, "int32", [8192 * 256] * 2),
    Case("matmul_naive", {"n": 512}, "int32", [512**2] * 3),
    Case("subtract", {"n": 1 << 26}, "uint64", [1 << 26] * 3),
    Case("matmul", {"n": 2048}, "int32", [2048**2] * 3),
    Case("matmul_registers", {"n": 4096}, "int32", [4096**2] * 3),
]


def profiled_us(launches: list[dict[str, Any]], cache_control: str) -> list[float]:
    """Each launch's median duration. CuPy makes the launches: a profiler would wait for ever at the runner's gate."""
    names = "|".join({launch["kernel"] for launch in launches})
    profiler = [str(need_program("ncu")), "--clock-control=none", f"--cache-control={cache_control}", "--csv"]
    wanted = ["--metrics=gpu__time_duration.sum", "--print-units=base", f"--kernel-name=regex:^({names})$"]
    output = run([*profiler, *wanted, sys.executable, PEERS / "cupy_launch.py", json.dumps(launches), str(LAUNCHES)])
    table = csv.DictReader(line for line in output.output.splitlines() if line.startswith('"'))
    times = [float(row["Metric Value"].replace(",", "")) / 1e3 for row in table]
    if len(times) != len(launches) * LAUNCHES:
        raise Failed(f"Nsight Compute timed {len(times)} launches\n{output.output[-1500:]}")
    return [statistics.median(times[first + 1 : first + LAUNCHES]) for first in range(0, len(times), LAUNCHES)]


def timing(machine: Machine) -> Iterator[Row]:
    """Median times from `runner bench`, beside Nsight Compute's, with a warm and a cold L2."""
    need_gpu()
    need_module("cupy")
    need_program("ncu")
    results = []
    for case in CASES:
        settings = [f"--set={name}={size}" for name, size in case.sizes.items()]
        results.append(first_run(machine.passing("bench", MANIFESTS / f"{case.name}.yaml", *settings)))
    launches = [case.launch(result) for case, result in zip(CASES, results, strict=True)]

    for cache, cache_control in (("warm", "none"), ("cold", "all")):
        for case, result, peer in zip(CASES, results, profiled_us(launches, cache_control), strict=True):
            ours = (result["timing"]["cold"] if cache == "cold" else result["timing"])["median_us"]
            allowed = max(1, 0.03 * peer)
            what = f"{cache}: {case.name}, {' x '.join(map(str, case.sizes.values()))}"
            figures = seconds(ours / 1e6), seconds(peer / 1e6), f"{ours - peer:+.2f} us", f"+-{allowed:.1f} us"
            yield Row(what, *figures, abs(ours - peer) <= allowed)
