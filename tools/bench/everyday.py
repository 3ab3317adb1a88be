"""Each command, on the inputs that people usually have and on ones ten times the size."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.machine import MANIFESTS, ROOT, Machine
from bench.process import run, side_by_side
from bench.rows import Row, seconds
from bench.suites import write_suite

Arguments = list[str | Path]


def commands(machine: Machine) -> Iterator[Row]:
    """With a warm cache, on the default device. The first column has ten times the data of the second."""

    def sized(command: str, name: str, n: int) -> Arguments:
        return [*([command] if command else []), MANIFESTS / f"{name}.yaml", "--set", f"n={n}"]

    def suite(count: int) -> Arguments:
        return [write_suite(machine.new_folder(), count)]

    def merge(count: int) -> Arguments:
        folder, reports = suite(count), machine.new_folder()
        for shard in range(2):
            report = reports / f"{shard}.json"
            run([machine.runner, *folder, "--shard", f"{shard}/2", "--json", report], machine.environment())
        return ["merge", *sorted(reports.iterdir())]

    def init(functions: int) -> Arguments:
        source = machine.new_folder() / "program.cu"
        host = "".join(f"void step{k}() {{\n    std::cout << {k};\n}}\n" for k in range(functions))
        source.write_text(f"#include <iostream>\n{host}{(ROOT / 'kernels_src' / 'increment.cu').read_text()}")
        return ["init", source]

    cases = {
        "run: subtraction of 1e6": [sized("", "subtract", n) for n in (10**7, 10**6)],
        "run: product at n = 256": [sized("", "matmul", n) for n in (810, 256)],
        "run: two-pass sum of 1e6": [sized("", "reduce", n) for n in (10**7, 10**6)],
        "check: product at n = 256": [sized("check", "matmul", n) for n in (810, 256)],
        "bench: subtraction of 1e6": [sized("bench", "subtract", n) for n in (10**7, 10**6)],
        "tune: 16 subtractions of 1e6": [sized("tune", "subtract", n) for n in (10**7, 10**6)],
        "suite: 20 manifests": [suite(count) for count in (200, 20)],
        "merge: 20 runs": [merge(count) for count in (200, 20)],
        "init: 500 lines": [init(functions) for functions in (1660, 166)],
    }
    for what, pair in cases.items():
        large, usual = side_by_side(3, *(partial(run, [machine.runner, *each], machine.environment()) for each in pair))
        yield Row(what, seconds(large), seconds(usual), f"{large / usual:.1f}x")
