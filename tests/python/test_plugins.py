import codecs
import os
import subprocess
import time
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "manifests"
TWICE = "def twice(a):\n    return 2 * a\n"


def assert_passes(run):
    assert run["status"] == "pass", run["text"]


def error_of(run, code="plugin", exit_code=2):
    assert [finding["code"] for finding in run["findings"]] == [code], run["text"]
    assert run["exit_code"] == exit_code
    return run["findings"][0]


@pytest.mark.parametrize("element", ["float", "double", "int", "half", "__nv_bfloat16"])
def test_a_reference_passes_the_right_kernel_and_fails_a_wrong_one(project, element):
    project.manifest(init="uniform(1, 9)")
    project.write("plugins/twice.py", TWICE)
    assert_passes(project.run(f"--set=T={element}"))
    project.write("plugins/twice.py", "def twice(a):\n    a[17] += 1\n    return 2 * a\n")
    assert error_of(project.run(f"--set=T={element}", "--no-fix"), "mismatch", 1)["index"] == 17


@pytest.mark.parametrize(
    ("element", "result"),
    [("float", "a * 2"), ("float", "(a * 2).astype('>f4')"), ("float", "a.astype(float) * 2"), ("half", "a * 2")],
)
def test_arrays_larger_than_the_window_arrive_whole(project, element, result):
    project.write("plugins/twice.py", f"def twice(a):\n    return {result}\n")
    assert_passes(project.run(f"--set=T={element}", "--set=n=9000001", "--no-checks"))


@pytest.mark.parametrize("failure", ["", "cuMemHostRegister=NOT_SUPPORTED"])
def test_a_large_array_arrives_whether_or_not_its_way_can_be_locked(project, stand_in, failure):
    project.write("k.cu", "__global__ void last(float* b) { b[(1 << 25) - 1] = 7; }")
    project.write("plugins/ends.py", "def ends(b):\n    b[-1] = 7\n    return b\n")
    project.write(
        "k.yaml",
        """
        source: k.cu
        gridDim: 1
        blockDim: 1
        args: [{name: b, shape: [1 << 25], init: 3, expect: ends(b)}]
        """,
    )
    assert_passes(project.run("--device=gpu", "--no-checks", STAND_IN_FAIL=failure, **stand_in))


def test_the_memory_of_a_large_call_is_given_back(project):
    project.write("k.cu", "__global__ void first(const float* a, int* b) { *b = a[0] - 1; }")
    project.write("plugins/ones.py", "import numpy as np\ndef ones():\n    return np.ones(1 << 25, np.float32)\n")
    project.write(
        "plugins/held.py",
        """
        import mmap
        def held():
            return [int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE // (160 << 20)]
        """,
    )
    project.write(
        "k.yaml",
        """
        source: k.cu
        gridDim: 1
        blockDim: 1
        args: [{name: a, shape: [1 << 25], init: ones()}, {name: b, shape: 1, expect: held()}]
        """,
    )
    assert_passes(project.run("--no-checks"))


def test_arguments_arrive_as_arrays_and_plain_scalars(project):
    project.manifest("twice(a, n, gain, -3, 1e-5, True, 'mean', a * i, 1.0 / n, a.size, n / 2)")
    project.write(
        "plugins/twice.py",
        """
        import numpy as np
        def twice(a, *rest):
            product = rest[6]
            scalars = rest[:6] + rest[7:]
            assert repr(scalars) == "(64, 0.5, -3, 1e-05, True, 'mean', 0.015625, 64, 32)", scalars
            assert a.dtype == np.float32 and a.shape == (64,)
            assert np.allclose(product, a * np.arange(64))
            return list(2 * a)
        """,
    )
    assert_passes(project.run())


@pytest.mark.parametrize(
    ("expect", "code", "advice"),
    [("twice(a, axis=1)", "manifest", "leave out `axis=`"), ("twice", "compile", "call it")],
)
def test_a_call_that_python_would_take_is_explained(project, expect, code, advice):
    project.manifest(expect)
    project.write("plugins/twice.py", TWICE)
    assert advice in error_of(project.run(), code)["help"]


def test_it_composes_with_expressions(project):
    project.write("plugins/twice.py", TWICE)
    for expect in ["twice(a) / 2 + a", "twice(twice(a)) * gain", "twice(a)[i]"]:
        project.manifest(expect)
        assert_passes(project.run())


def test_vectors_are_a_last_axis_and_structs_are_records(project):
    project.write(
        "k.cu",
        """
        struct Body { float mass; int id; };
        __global__ void k(const float2* v, const Body* body, float2* out) {
            int k = threadIdx.x;
            out[k] = {v[k].y * body[k].mass, v[k].x + body[k].id};
        }
        """,
    )
    project.write(
        "k.yaml",
        """
        source: k.cu
        gridDim: 1
        blockDim: 32
        args:
          - {name: v, shape: [32], init: "normal()"}
          - {name: body, shape: [32], fields: {mass: {init: "uniform(1, 2)"}, id: {init: i}}}
          - {name: out, shape: [32], expect: {plugin: moved, args: [v, body]}}
        """,
    )
    project.write(
        "plugins/moved.py",
        """
        import numpy as np
        def moved(v, body):
            return np.stack([v[:, 1] * body["mass"], v[:, 0] + body["id"]], axis=1)
        """,
    )
    assert_passes(project.run())


def test_random_inputs_follow_the_seed(project, stand_in):
    project.manifest("2 * a", init="noise(n)")
    project.write(
        "plugins/noise.py",
        """
        import random
        import numpy as np
        def noise(n):
            values = np.random.default_rng().random(n) + np.random.rand(n) + random.random()
            print(values.sum())
            return values
        """,
    )
    first = project.run()
    assert_passes(first)
    assert project.run()["kernel_output"] == first["kernel_output"]
    assert project.run("--seed=2")["kernel_output"] != first["kernel_output"]
    assert_passes(project.run("--device=gpu", **stand_in))


def test_a_traceback_points_into_the_plugin(project):
    project.write(
        "plugins/twice.py",
        """
        import numpy as np
        def inner(a):
            return np.linalg.inv(a)
        def twice(a):
            return inner(a)
        """,
    )
    finding = error_of(project.run())
    assert "LinAlgError" in finding["message"]
    assert finding["location"] == {"file": str(project.folder / "plugins/twice.py"), "line": 3}
    assert [note["location"]["line"] for note in finding["notes"][1:]] == [5, 8]


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("\ndef twice(a:\n", "SyntaxError", 2),
        ("import no_such_module\n", "ModuleNotFoundError", 1),
        ("def other(a): pass\n", "must define a function `twice`", None),
        ("def twice(): pass\n", "takes 0 positional arguments", None),
        ("def twice(a): pass\n", "returned None", None),
        ("def twice(a): return {}\n", "a dict that is no array", None),
        ("import sys\ndef twice(a): sys.exit(0)\n", "SystemExit", 2),
        ("import os\ndef twice(a): os.abort()\n", "signal 6", None),
        ("def twice(a): return a[1:]\n", "its shape is (63,), but the buffer's is (64,)", 8),
        ("def twice(a): return a.astype(float) * 1e300\n", "does not fit float", 8),
    ],
)
def test_a_broken_plugin_is_blamed_and_the_kernel_is_not(project, text, cause, line):
    project.write("plugins/twice.py", "").write_text(text)
    finding = error_of(project.run())
    assert cause in finding["message"]
    assert "`twice`" in finding["message"]
    assert (finding["location"].get("line") or None) == line


def test_a_plugin_that_hangs_is_ended(project):
    project.write("plugins/twice.py", "import os\ndef twice(a):\n    print(os.getpid())\n    while True: pass\n")
    run = project.run("--timeout=1", "--device=cpu")
    error_of(run)
    deadline = time.monotonic() + 10
    while "\nState:\tR" in status_of(int(run["kernel_output"])):
        assert time.monotonic() < deadline


def status_of(process):
    try:
        with open(f"/proc/{process}/status") as file:
            return file.read()
    except OSError:
        return ""


def test_a_machine_without_python_or_numpy_is_named(project):
    project.write("plugins/twice.py", TWICE)
    assert "python3" in error_of(project.run(PATH="/nowhere"), "environment", 4)["message"]
    project.write("hidden/numpy.py", "raise ImportError('No module named numpy')")
    assert "NumPy" in error_of(project.run(PYTHONPATH=str(project.folder / "hidden")), "environment", 4)["help"]


def test_bytecode_is_kept_for_an_environment_that_has_none(project):
    project.write("plugins/twice.py", TWICE)
    cache, nowhere = project.folder / "cache", project.folder / "nowhere"
    without = {"PYTHONPYCACHEPREFIX": str(nowhere), "PYTHONDONTWRITEBYTECODE": "1", "XDG_CACHE_HOME": str(cache)}
    assert_passes(project.run(**without))
    kept = {path: path.stat().st_mtime_ns for path in (cache / "runner/python").rglob("*.pyc")}
    assert any(path.parent.name == "numpy" for path in kept)
    assert not any(path.name.startswith("twice") for path in kept)
    assert_passes(project.run(**without))
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert not nowhere.exists()


def test_files_as_people_save_them(project):
    project.write("random.py", "raise SystemExit('the working folder hid a module')")
    plugin = project.write("plugins/twice.py", "")
    plugin.write_bytes(codecs.BOM_UTF8 + "# café\r\ndef twice(a):\r\n\treturn 2 * a".encode())
    assert_passes(project.run())
    assert os.listdir(plugin.parent) == ["twice.py"]


@pytest.mark.parametrize("on_gpu", [False, True])
@pytest.mark.parametrize("command", [[], ["tune"], ["fuzz", "--budget=30"]])
def test_one_interpreter_serves_a_sweep(project, stand_in, command, on_gpu):
    project.manifest(more="sizes: {n: [1, 33, 64, 100]}" if not command else "tune: {space: {blockDim: [32, 64, 96]}}")
    project.write("plugins/twice.py", f"with open('imports', 'a') as log: log.write('x')\n{TWICE}")
    report = project.command(*command, "k.yaml", "--jobs=4", **(stand_in if on_gpu else {"CUDA_VISIBLE_DEVICES": ""}))
    assert report["exit_code"] == 0, report["text"]
    assert len(report["runs"]) > 1 or report["fuzz"]["passed"] > 20
    assert (project.folder / "imports").read_text() == "x"


def test_each_folder_has_its_own_helpers(project):
    for name, factor in [("right", 2), ("wrong", 3)]:
        project.write(f"suite/{name}/k.yaml", project.manifest().read_text().replace("k.cu", "../../k.cu"))
        project.write(f"suite/{name}/plugins/twice.py", "import helper\ndef twice(a): return helper.FACTOR * a\n")
        project.write(f"suite/{name}/plugins/helper.py", f"FACTOR = {factor}\n")
    report = project.command("suite", "--jobs=1")
    assert [run["status"] for run in report["runs"]] == ["pass", "fail"]


def test_a_baseline_is_verified_and_timed_without_its_transfers(project, stand_in):
    project.manifest("2 * a", more="baseline: slow")
    project.write("plugins/slow.py", "import time\ndef slow(a):\n    time.sleep(0.02)\n    return 2 * a\n")
    report = project.command("bench", "k.yaml", "--sweep", "n=64,128", **stand_in)
    assert all(run["timing"]["cpu_baseline_us"] >= 20_000 for run in report["runs"]), report["text"]
    project.write("plugins/slow.py", "def slow(a): return a\n")
    assert (
        "the baseline's result does not meet"
        in project.command("bench", "k.yaml", "--sweep", "n=64", **stand_in)["text"]
    )


def test_it_is_listed_with_its_docstring(project):
    project.write("plugins/twice.py", '"""twice(a): two times a."""\n' + TWICE)
    project.write("plugins/helper.py", "FACTOR = 2\n")
    listing = subprocess.run(["runner", "plugins"], cwd=project.folder, capture_output=True, text=True).stdout
    assert "python       plugins/twice.py\n    twice(a): two times a.\n" in listing
    assert "helper" not in listing


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_softmax_under_sizes_tune_and_fuzz(project, library):
    pytest.importorskip(library)
    references = {
        "numpy": "weights = np.exp(x - x.max(-1, keepdims=True)); return weights / weights.sum(-1, keepdims=True)",
        "torch": "return torch.softmax(torch.from_numpy(x), -1)",
    }
    project.write("plugins/reference.py", f"import {library}, numpy as np\ndef reference(x): {references[library]}")
    text = (EXAMPLES / "softmax.yaml").read_text().replace("softmax(in)", "reference(in)")
    project.write("k.yaml", text.replace("source: ", f"source: {EXAMPLES}/") + "sizes: {columns: [1, 33, 4000]}")
    for command in [[], ["tune"], ["fuzz", "--budget=150"]]:
        report = project.command(*command, "k.yaml")
        assert {run["status"] for run in report["runs"]} == {"pass"}, report["text"]
        assert not any(finding["code"] == "fragile" for finding in report["runs"][0]["findings"]), report["text"]
    assert report["fuzz"]["passed"] > 100


@pytest.mark.parametrize("element", ["float", "half", "__nv_bfloat16"])
def test_a_tensor_is_a_result(project, element):
    pytest.importorskip("torch")
    project.write(
        "plugins/twice.py",
        f"""
        import torch
        def twice(a):
            return (2 * torch.from_numpy(a).requires_grad_()).to(torch.{element.removeprefix("__nv_")})
        """,
    )
    assert_passes(project.run(f"--set=T={element}"))
