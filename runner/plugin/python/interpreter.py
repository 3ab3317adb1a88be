"""Calls Python plugins for the runner. job/data/python_interpreter.cpp is the other side.

Standard input is a socket. A message is JSON, after its length in 8 bytes, and names a method of `Plugins` or a piece
of an array. Pieces pass through a window of shared memory. The arguments are its descriptor, and a folder for bytecode.
"""

# ruff: noqa: E402
import sys

# A file of the user's, such as random.py in the working folder, must not hide a module.
sys.path[:] = [folder for folder in sys.path if folder]

import ast
import concurrent.futures
import ctypes
import faulthandler
import importlib.machinery
import importlib.util
import io
import json
import mmap
import os
import random
import signal
import socket
import time
import traceback
import types
from typing import Any


def lacks_bytecode(module: str) -> bool:
    spec = importlib.util.find_spec(module)
    return spec is not None and spec.cached is not None and not os.path.exists(spec.cached)


# In a read-only environment without bytecode, as in many containers, each run would compile NumPy and PyTorch again.
if sys.argv[2] and lacks_bytecode("numpy"):
    sys.pycache_prefix = sys.argv[2]
    sys.dont_write_bytecode = False

try:
    import numpy as np
    import numpy.random  # Now, while the driver starts, and not at the first call.
except ImportError as error:
    sys.exit(f"{sys.executable}: {error}")

Message = dict[str, Any]

WINDOW = np.frombuffer(mmap.mmap(int(sys.argv[1]), 0), np.uint8)
OWN_PATH = list(sys.path)
LIBRARIES = tuple(os.path.join(os.path.abspath(folder), "") for folder in [*OWN_PATH, sys.prefix, sys.base_prefix])
SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/")
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)
THREADS = min(8, len(os.sched_getaffinity(0)))


class SourceLoader(importlib.machinery.SourceFileLoader):
    """Keeps no bytecode, which would miss an edit within the same second."""

    def get_code(self, fullname: str) -> types.CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def stamp_of(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


class UserFiles:
    """The modules and the data that plugins have read. An edit to one may change a result."""

    def __init__(self) -> None:
        self.plugin_folder = ""
        self.stamps: dict[str, object] = {}
        self.written: set[str] = set()
        sys.addaudithook(self.note_event)
        sys.path_hooks.insert(0, self.finder_for)

    def holds(self, path: str) -> bool:
        is_beside_plugin = bool(self.plugin_folder) and path.startswith(self.plugin_folder)
        return is_beside_plugin or not path.startswith(LIBRARIES + SYSTEM_FOLDERS)

    def note_event(self, event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(details[0], (str, bytes, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(details[0]))
        if not self.holds(path) or path.endswith(".pyc") or os.path.isdir(path):
            return
        if details[2] & os.O_ACCMODE != os.O_RDONLY:
            self.written.add(path)
        self.stamps.setdefault(path, stamp_of(path))

    def finder_for(self, folder: str) -> importlib.machinery.FileFinder:
        if not os.path.isdir(folder) or not self.holds(os.path.join(os.path.abspath(folder), "")):
            raise ImportError  # The next hook takes it.
        extensions = (importlib.machinery.ExtensionFileLoader, importlib.machinery.EXTENSION_SUFFIXES)
        return importlib.machinery.FileFinder(folder, extensions, (SourceLoader, [".py"]))

    def read(self) -> list[str]:
        return sorted(self.stamps.keys() - self.written)

    def have_changed(self) -> bool:
        return any(stamp_of(path) != self.stamps[path] for path in self.read())


def warm_heap(size: int) -> None:
    """Leaves malloc that many free bytes that have their pages. Page faults are a third of a cheap plugin's time."""
    m_trim_threshold, m_mmap_max = -1, -4
    spare_bytes = 16 << 20
    # Else malloc would map each large array anew, and unmap it when it is freed.
    LIBC.mallopt(m_mmap_max, 0)
    LIBC.mallopt(m_trim_threshold, -1)
    block = np.empty(size + spare_bytes, np.uint8)
    with concurrent.futures.ThreadPoolExecutor(THREADS) as pool:
        for part in [*np.array_split(block, THREADS), WINDOW]:
            pool.submit(np.copyto, part[:: mmap.PAGESIZE], 0, "unsafe")


class Channel:
    """Answers leave in the order of their requests, though pieces of arrays are copied on several cores at once."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.pool: Any = None
        self.last_copy: Any = None

    def receive(self) -> Any:
        return json.loads(self.stream.read(int.from_bytes(self.stream.read(8), sys.byteorder)) or "null")

    def send(self, message: Message) -> None:
        text = json.dumps(message, ensure_ascii=False).encode(errors="replace")
        self.stream.write(len(text).to_bytes(8, sys.byteorder) + text)
        self.stream.flush()

    def copy_and_answer(self, target: Any, source: Any) -> None:
        """Returns at once. One core would take longer over an array than a cheap plugin does."""
        if self.pool is None:
            self.pool = concurrent.futures.ThreadPoolExecutor(THREADS)
        previous = self.last_copy

        def copy() -> None:
            np.copyto(target, source)
            if previous is not None:
                previous.result()
            self.send({})

        self.last_copy = self.pool.submit(copy)

    def finish_copies(self) -> None:
        """Also ends the threads, since a plugin may fork, which is not safe beside them."""
        if self.pool is not None:
            self.pool.shutdown()
        self.pool = self.last_copy = None


class Plugins:
    """The loaded plugins, and the call in hand."""

    def __init__(self) -> None:
        self.files = UserFiles()
        self.modules: dict[str, types.ModuleType] = {}
        self.function: Any = None
        self.arguments: list[tuple[Any, bool]] = []  # Each with whether it stands for its one element.
        self.result: Any = None
        self.seed = 0
        self.has_warm_heap = False

    def look_for_edits(self, request: Message) -> Message:
        return {"is_stale": self.files.have_changed()}

    def enter_folder(self, folder: str) -> None:
        """Plugins import the modules beside them, and another folder may have others of the same names."""
        if folder == self.files.plugin_folder:
            return
        for name, module in list(sys.modules.items()):
            if isinstance(getattr(module, "__dict__", {}).get("__loader__"), SourceLoader):
                del sys.modules[name]
        self.modules.clear()
        self.files.plugin_folder = folder
        sys.path[:] = [*OWN_PATH, folder]

    def choose(self, request: Message) -> Message:
        self.arguments, self.result = [], None
        name, path = request["name"], os.path.abspath(request["file"])
        self.enter_folder(os.path.join(os.path.dirname(path), ""))
        if path not in self.modules:
            self.modules[path] = load_module(f"runner_plugin_{name}", path)
        self.function = getattr(self.modules[path], name, None)
        if not callable(self.function):
            raise NameError(f"the file must define a function `{name}`")
        self.seed = request["seed"]
        return {}

    def expect_arrays(self, request: Message) -> Message:
        warm_heap(request["bytes"])
        self.has_warm_heap = True
        return {}

    def add_array(self, request: Message) -> Message:
        dtype = np.lib.format.descr_to_dtype(ast.literal_eval(request["descr"]))
        self.arguments.append((np.empty(request["shape"], dtype), request["is_scalar"]))
        return {}

    def add_text(self, request: Message) -> Message:
        self.arguments.append((request["text"], False))
        return {}

    def call(self, request: Message) -> Message:
        arguments = [value.item() if is_scalar else value for value, is_scalar in self.arguments]
        seed_generators(self.seed)
        start = time.perf_counter()
        for _ in range(request["count"]):
            self.result = self.function(*arguments)
        return {"seconds": time.perf_counter() - start, "files": self.files.read()}

    def give_header(self, request: Message) -> Message:
        """That of an .npy file."""
        self.result = np.ascontiguousarray(as_array(self.result))
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(self.result))
        WINDOW[: header.tell()] = memoryview(header.getvalue())
        return {"bytes": header.tell()}

    def target_and_source(self, request: Message) -> tuple[Any, Any]:
        """Of a piece that comes into the newest argument, or goes out of the result."""
        offset, place, size = request["offset"], request["place"], request["bytes"]
        slot = WINDOW[place : place + size]
        if request["method"] == "take_piece":
            return bytes_of(self.arguments[-1][0])[offset : offset + size], slot
        return slot, bytes_of(self.result)[offset : offset + size]

    def forget_call(self, request: Message) -> Message:
        self.arguments, self.result = [], None
        if self.has_warm_heap:
            LIBC.malloc_trim(ctypes.c_size_t(0))  # It no longer gives memory back by itself.
        return {}


def load_module(name: str, path: str) -> types.ModuleType:
    loader = SourceLoader(name, path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=path))
    module.__file__ = path
    sys.modules[name] = module
    loader.exec_module(module)
    return module


def bytes_of(array: Any) -> Any:
    return array.reshape(-1).view(np.uint8)


def seed_generators(seed: int) -> None:
    """An `init` may be computed more than once, and a failure must be repeatable."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    vars(np.random.bit_generator)["randbits"] = random.getrandbits  # For default_rng() without a seed.
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(seed)


def as_array(result: Any) -> Any:
    if result is None:
        raise TypeError("the function returned None, and must return the buffer's contents")
    if hasattr(result, "detach"):  # PyTorch, whose narrow floats NumPy lacks.
        result = result.detach().cpu()
        if result.is_floating_point() and result.element_size() < 4:
            result = result.float()
    elif hasattr(result, "__cuda_array_interface__") and hasattr(result, "get"):  # CuPy.
        result = result.get()
    array = np.asarray(result)
    if array.dtype.hasobject:
        raise TypeError(f"the function returned a {type(result).__name__} that is no array of numbers")
    return array.astype(np.float32) if array.dtype.type.__module__.startswith("ml_dtypes") else array


def describe(error: BaseException, files: UserFiles) -> Message:
    """The exception, with the places that led to it, innermost first."""
    places = [(each.filename, each.lineno, each.name) for each in traceback.extract_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError):
        places.append((error.filename or "<text>", error.lineno, "<module>"))
        message = error.msg
    frames = [
        {"file": file, "line": line or 0, "function": function, "is_library": not files.holds(file)}
        for file, line, function in reversed(places)
        if not file.startswith("<")  # This script, and the import system.
    ]
    return {
        "error": f"{type(error).__name__}: {message}" if message else type(error).__name__,
        "frames": frames,
        "files": files.read(),
        "help": f"plugins run under {sys.executable}" if isinstance(error, ImportError) else "",
    }


def main() -> None:
    LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # Even a plugin that hangs ends with the runner.
    faulthandler.enable()
    channel = Channel(socket.socket(fileno=os.dup(0)).makefile("rwb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    plugins = Plugins()
    channel.send({})
    while request := channel.receive():
        if request["method"] in ("take_piece", "give_piece"):
            channel.copy_and_answer(*plugins.target_and_source(request))
            continue
        channel.finish_copies()
        try:
            answer = getattr(plugins, request["method"])(request)
        except BaseException as error:  # A plugin's sys.exit() is its failure too.
            answer = describe(error, plugins.files)
        channel.send(answer)


main()
