import inspect

import numpy as np
import pytest
from kernel_runner import Output, launch

triton = pytest.importorskip("triton")
tl = triton.language
X = np.random.default_rng(1).standard_normal((19, 781), np.float32)


@triton.jit
def softmax(out, x, columns, BLOCK: tl.constexpr, MASKED: tl.constexpr = True):
    column = tl.arange(0, BLOCK)
    place = tl.program_id(0) * columns + column
    row = tl.load(x + place, mask=column < (columns if MASKED else BLOCK), other=-float("inf"))
    weight = tl.exp(row - tl.max(row, 0))
    tl.store(out + place, weight / tl.sum(weight, 0), mask=column < columns)


def right_softmax(x):
    weight = np.exp(x - x.max(-1, keepdims=True))
    return weight / weight.sum(-1, keepdims=True)


@pytest.mark.parametrize("target", ["a100", "h100"])
def test_a_right_kernel_passes(target):
    run = launch(softmax, Output(right_softmax(X)), X, 781, grid=(19,), BLOCK=1024, manifest={"target": target})
    assert run and run.outputs[0].name == "out"


def test_a_dropped_mask_is_named_at_its_line():
    run = launch(softmax, Output(right_softmax(X)), X, 781, grid=19, BLOCK=1024, MASKED=False, num_warps=8)
    finding = run.findings[0]
    lines, first = inspect.getsourcelines(softmax.fn)
    assert finding.code == "out-of-bounds" and finding.location.file == __file__
    assert "tl.load" in lines[finding.location.line - first]


@pytest.mark.parametrize("manifest", [{}, {"target": "a100"}])
def test_it_runs_on_a_gpu(monkeypatch, stand_in, manifest):
    for name, value in stand_in.items():
        monkeypatch.setenv(name, value)
    run = launch(
        softmax, Output(right_softmax(X)), X, columns=781, grid=19, BLOCK=1024, device="gpu", manifest=manifest
    )
    assert run and run.device.kind == "gpu"


@triton.jit
def scale(x, out, gain, n, step, BLOCK: tl.constexpr, IS_WHOLE: tl.constexpr):
    k = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + k, gain * tl.load(x + k * step, mask=IS_WHOLE | (k < n)), mask=k < n)


def test_each_configuration_of_an_autotuner_is_checked():
    def tuned(is_whole):
        configs = [triton.Config({"BLOCK": size}) for size in (64, 256)]
        return triton.autotune(configs, key=["n"])(triton.heuristics({"IS_WHOLE": is_whole})(scale))

    def check(kernel):
        x = X[0, :320].astype(np.float16)
        return launch(kernel, x, Output(x / 2), 0.5, 320, 1, grid=lambda meta: [triton.cdiv(320, meta["BLOCK"])])

    assert [run.status for run in check(tuned(lambda args: args["n"] % args["BLOCK"] == 0)).runs] == ["pass", "pass"]
    run = check(tuned(lambda args: args["n"] % 64 == 0))
    assert [each.status for each in run.runs] == ["pass", "fail"]
    assert not run and run.text.startswith("With BLOCK: 256")


def autotuned_scale(x, out, grid):
    kernel = triton.autotune([triton.Config({"BLOCK": size}) for size in (64, 256)], key=["n"])(scale)
    return launch(kernel, x, out, 0.5, 64, 1, grid=grid, IS_WHOLE=False)


def test_a_configuration_whose_grid_is_too_large_is_not_skipped():
    x = X[0, :64]
    run = autotuned_scale(x, Output(x / 2), lambda meta: [1, 1 if meta["BLOCK"] == 64 else 70_000])
    assert not run and run.findings[0].code == "grid-too-large"


def test_each_configuration_starts_from_the_same_arrays():
    x = X[0, :64].copy()
    in_place = Output(x / 2, start=x, into=x)
    assert [run.status for run in autotuned_scale(in_place, in_place, 1).runs] == ["pass", "pass"]
    assert np.array_equal(x, X[0, :64] / 2)


def test_strided_tensors():
    torch = pytest.importorskip("torch")
    x = torch.randn(100, 7, dtype=torch.bfloat16, device="cuda" if torch.cuda.is_available() else "cpu")[:, 3]
    assert launch(scale, x, Output(3 * x), 3.0, 100, x.stride(0), grid=1, BLOCK=128, IS_WHOLE=False)


@triton.jit
def update(x, n, BLOCK: tl.constexpr, HOW: tl.constexpr):
    k = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + k, mask=k < n, other=1.0).to(tl.float32)
    if HOW == "relu":
        value = tl.where(value > 0, value, 0.1 * value)
    elif HOW == "log":
        value = tl.log(1 + value * value)
    elif HOW == "share":
        value = value / tl.sum(value * value, 0)
    elif HOW == "scan":
        value = tl.cumsum(value, 0)
    elif HOW == "loop":
        for _ in range(n // 16):
            value = 0.5 * value + tl.load(x + k, mask=k < n)
    elif HOW == "next":
        value = tl.load(x + (k + 1) % n)
    tl.store(x + k, value, mask=k < n)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("how", "block", "right"),
    [
        ("relu", 64, lambda x: np.where(x > 0, x, 0.1 * x)),
        ("log", 64, lambda x: np.log(1 + x * x)),
        ("share", 8, lambda x: x / (x * x).reshape(-1, 8).sum(1).repeat(8)),
        ("share", 32, lambda x: x / (x * x).reshape(-1, 32).sum(1).repeat(32)),
        ("scan", 16, lambda x: x.reshape(-1, 16).cumsum(1).ravel()),
        ("loop", 64, lambda x: 31 / 16 * x),
    ],
)
def test_spare_threads_do_not_fail_a_kernel_that_works_in_place(how, block, right, dtype):
    x = X[0, :64].astype(dtype)
    in_place = Output(right(x.astype(np.float64)).astype(dtype), start=x)
    run = launch(update, in_place, 64, grid=64 // block, BLOCK=block, HOW=how)
    assert run and "the value is dropped" in run.text


def test_a_true_race_in_a_small_block_is_an_error():
    x = X[0, :64]
    run = launch(update, Output(np.roll(x, -1), start=x), 64, grid=1, BLOCK=64, HOW="next")
    assert not run and "error[race]" in run.text
