"""The runner under test, and what this machine has to compare it with."""

import importlib.util
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bench.process import Finished, run
from bench.rows import Failed, Skipped

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / "tools" / "peers"
MANIFESTS = ROOT / "manifests"


def need_gpu() -> None:
    if not Path("/dev/nvidiactl").exists():
        raise Skipped("no GPU")


def need_program(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise Skipped(f"no {name} on PATH")
    return Path(found)


def need_module(name: str) -> None:
    if not importlib.util.find_spec(name):
        raise Skipped(f"no Python module {name}")


def peer_script(name: str, *arguments: str | Path) -> Finished:
    return run([sys.executable, PEERS / name, *arguments])


@dataclass
class Machine:
    runner: Path
    scratch: Path  # Removed when the benchmark ends.

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def environment(self, empty_cache: bool = False) -> dict[str, str]:
        """The runner's cache is the benchmark's own, or a new one."""
        return {"XDG_CACHE_HOME": str(self.new_folder() if empty_cache else self.scratch)}

    def passing(self, *arguments: str | Path, empty_cache: bool = False, watch_memory: bool = False) -> Finished:
        """Runs one manifest, which must pass. The output is the JSON report."""
        command = [self.runner, *arguments, "--json", "-"]
        finished = run(command, self.environment(empty_cache), watch_memory=watch_memory)
        if (status := first_run(finished)["status"]) != "pass":
            raise Failed(f"{command} ended as {status}")
        return finished

    def report(self, *arguments: str | Path, exit_code: int = 0) -> Any:
        command = [self.runner, *arguments, "--json", "-"]
        return json.loads(run(command, self.environment(), exit_code=exit_code).output)

    @cached_property
    def floor_program(self) -> Path:
        program, nvcc = self.scratch / "floor", need_program("nvcc")
        libraries = ["-cudart=none", "-lcuda", "-lnvrtc", f"-Xlinker=-rpath={nvcc.resolve().parents[1] / 'lib64'}"]
        run([nvcc, "-O1", PEERS / "floor.cpp", "-o", program, *libraries])
        return program

    def floor(self, watch_memory: bool = False) -> Finished:
        """The least that any process pays to use the GPU: it creates a context and exits."""
        return run(
            [self.floor_program, "context-exit"], {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}, watch_memory=watch_memory
        )


def first_run(finished: Finished) -> Any:
    return json.loads(finished.output)["runs"][0]
