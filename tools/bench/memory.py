"""Whether a long-lived runner grows."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.process import peaks_in_tree
from bench.rows import Row

FLAT_MEGABYTES = 20


@dataclass(frozen=True)
class Memory:
    host: float  # In megabytes.
    device: float | None


def resident_megabytes(pid: int) -> float:
    with contextlib.suppress(OSError):  # It has just ended.
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmRSS:"):
                return int(line.split()[1]) / 1e3
    return 0


def memory_of(pid: int) -> Memory:
    """Of a process with all its descendants, and of the whole first GPU."""
    host = sum(map(resident_megabytes, peaks_in_tree(pid)))
    if not shutil.which("nvidia-smi"):
        return Memory(host, None)
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return Memory(host, float(subprocess.check_output(query, text=True).split()[0]))


def growth(when: str, early: Memory, late: Memory) -> Iterator[Row]:
    for kind, before, after in [("host", early.host, late.host), ("device", early.device, late.device)]:
        if before is not None and after is not None:
            figures = f"{after:.0f} MB", f"{before:.0f} MB", f"{after - before:+.0f} MB"
            yield Row(f"{kind} memory {when}", *figures, f"< +{FLAT_MEGABYTES} MB", after - before < FLAT_MEGABYTES)
