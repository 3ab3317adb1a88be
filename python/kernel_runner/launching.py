"""`launch`: a kernel, a launch and arrays become a manifest in a temporary folder."""

import functools
import json
import operator
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .arguments import ArgumentFiles
from .server import Error
from .sources import file_with
from .verdict import Run, as_setting, run_quietly, shown_unless_passed

Manifest = dict[str, Any]


def launch(
    kernel: Any,
    /,
    *args: Any,
    grid: Any,
    block: int | Sequence[int] | None = None,
    device: str = "auto",
    manifest: Mapping[str, Any] | None = None,
    options: Sequence[str] = (),
    **constants: Any,
) -> Run:
    """Launches a kernel on copies of the arrays, with every check, and verifies each `Output`.

    `kernel` is CUDA source, the path of a file of it, or a Triton kernel. `constants` are the source's macros, or the
    Triton kernel's keyword arguments. `manifest` has further keys, such as `kernel` and `sharedMemBytes`, and `options`
    are those of the command line.
    """
    with tempfile.TemporaryDirectory(prefix="runner-") as name:
        job = Job(Path(name), device, dict(manifest or {}), options)
        if isinstance(kernel, (str, os.PathLike)):
            return shown_unless_passed(job.run_source(kernel, args, grid, block, constants))
        if block is not None:
            raise TypeError("a Triton kernel takes `num_warps`, not `block`")
        return shown_unless_passed(job.run_triton(kernel, args, grid, constants))


class Job:
    def __init__(self, folder: Path, device: str, keys: Manifest, options: Sequence[str]) -> None:
        self.folder = folder
        self.device = device
        self.keys = keys
        self.options = options

    def run(self, manifest: Manifest) -> Run:
        return run_manifest(manifest, self.folder, self.device, self.options)

    def run_source(self, source: Any, args: tuple[Any, ...], grid: Any, block: Any, macros: dict[str, Any]) -> Run:
        folders = [os.path.abspath(folder) for folder in self.keys.get("include", [])]
        if isinstance(source, str) and not re.fullmatch(r"[^\n{;]*\.(cu|cuh|ptx|cpp|h|hpp)", source):
            path = file_with(source, ".ptx" if re.search(r"^\s*\.target sm_", source, re.M) else ".cu", self.folder)
            folders.append(os.getcwd())
        else:
            path = Path(source).absolute()
        files = ArgumentFiles(self.folder, has_signature=path.suffix != ".ptx")
        manifest = {
            "source": str(path),
            "gridDim": sizes_of(grid),
            "defines": {name: as_setting(value) for name, value in macros.items()},
            "args": [files.entry(f"arg{index}", value) for index, value in enumerate(args)],
        }
        if block is not None:
            manifest["blockDim"] = sizes_of(block)
        run = self.run(manifest | self.keys | {"include": folders})
        files.copy_back()
        return run

    def architecture(self) -> int:
        """That of the device, or of an older target: PTX must suit both."""
        target = [f"--target={self.keys['target']}"] if "target" in self.keys else []
        options, environment = (*self.options, *target), frozenset(os.environ.items())
        names_target = any(option.startswith("--target") for option in options)
        devices = {self.device, "cpu"} if names_target else {self.device}
        return min(architecture_of(device, options, environment) for device in devices)

    def run_triton(self, kernel: Any, args: tuple[Any, ...], grid: Any, named: dict[str, Any]) -> Run:
        from .triton_kernels import compile_all

        files = ArgumentFiles(self.folder, has_signature=False)
        runs = []
        for compiled in compile_all(kernel, args, named, grid, self.architecture()):
            entries = [
                files.entry(manifest_name(name), value) | ({"type": scalar} if scalar else {})
                for name, value, scalar in compiled.arguments
            ]
            if compiled.scratch_bytes:
                entries.append(
                    {"name": "scratch", "type": "uint8", "shape": [compiled.scratch_bytes], "access": "scratch"}
                )
            source = file_with(compiled.ptx, ".ptx", self.folder)
            run = self.run({"source": str(source), "args": entries} | compiled.keys | self.keys)
            if compiled.configuration:
                run.text = f"With {compiled.configuration}:\n{run.text}"
            runs.append(run)
        files.copy_back()
        return joined([run for run in runs if not is_out_of_resources(run)] or runs)


def run_manifest(manifest: Manifest, folder: Path, device: str, options: Sequence[str]) -> Run:
    path = folder / "launch.yaml"
    path.write_text(json.dumps(manifest, indent=1, ensure_ascii=False), encoding="utf-8")  # JSON is YAML.
    return run_quietly(path, device, options)


@functools.lru_cache(maxsize=8)
def architecture_of(device: str, options: tuple[str, ...], environment: object) -> int:
    """What the runner compiles for, such as 90. The environment decides which GPUs it sees."""
    with tempfile.TemporaryDirectory(prefix="runner-") as name:
        source = file_with("__global__ void nothing() {}\n", ".cu", Path(name))
        manifest = {"source": str(source), "gridDim": 1, "blockDim": 32}
        run = run_manifest(manifest, Path(name), device, options)
    if run.status == "error":
        raise Error(run.text.strip())
    return int(run.architecture)


def is_out_of_resources(run: Run) -> bool:
    """Triton's autotuner skips such a configuration. Any other that is rejected would fail for its user too."""
    errors = {finding.code for finding in run.findings if finding.severity == "error"}
    return bool(errors) and errors <= {"shared-too-large", "too-many-registers", "block-too-large"}


def joined(runs: list[Run]) -> Run:
    shown = [run for run in runs if not run] or runs
    exit_code = max(run.exit_code for run in runs)
    return Run([each for run in runs for each in run.runs], exit_code, "\n".join(run.text for run in shown))


def manifest_name(parameter: str) -> str:
    """A manifest keeps `i`, `i0`, `i1` and so on for an element's index."""
    return f"{parameter}_" if re.fullmatch(r"i\d*", parameter) else parameter


def sizes_of(sizes: Any) -> Any:
    if isinstance(sizes, str):  # Such as `auto`.
        return sizes
    return [operator.index(size) for size in sizes] if isinstance(sizes, Iterable) else operator.index(sizes)
