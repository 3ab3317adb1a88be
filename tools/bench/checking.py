"""The CPU device, with every checker on."""

import os
import statistics
from collections.abc import Iterator
from functools import partial

from bench.machine import PEERS, Machine, need_program
from bench.process import Finished, run, side_by_side
from bench.rows import Row, Skipped, faster


def matmul_on_cpu(machine: Machine, size: int) -> Finished:
    return machine.passing(PEERS / "matmul.yaml", "--device", "cpu", "--set", f"n={size}")


def cores(machine: Machine) -> Iterator[Row]:
    """A checked matmul on the CPU, on two cores beside one."""
    available = sorted(os.sched_getaffinity(0))
    if len(available) < 2:
        raise Skipped("only one core")

    def pinned(count: int, size: int) -> Finished:
        os.sched_setaffinity(0, available[:count])
        try:
            return matmul_on_cpu(machine, size)
        finally:
            os.sched_setaffinity(0, available)

    for size in (256, 512):
        two, one = side_by_side(5, partial(pinned, 2, size), partial(pinned, 1, size))
        yield faster(f"n = {size}", two, one, 1.7)


def oclgrind(machine: Machine) -> Iterator[Row]:
    """CPU time for a checked matmul at n = 256. Oclgrind takes minutes, and runs once."""
    program = need_program("oclgrind-kernel")
    matmul_on_cpu(machine, 256)
    ours = statistics.median(matmul_on_cpu(machine, 256).cpu_seconds for _ in range(7))
    peer = run([program, "--data-races", "--uninitialized", "matmul.sim"], folder=PEERS).cpu_seconds
    yield faster("beside Oclgrind with --data-races --uninitialized", ours, peer, 200)
