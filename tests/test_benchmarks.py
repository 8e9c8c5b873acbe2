"""The benchmarks' own code. Nothing here asserts a time."""

import json
import sys
from contextlib import suppress

import psutil
import pytest

from benchmarks import gpu_check, gpu_steps
from benchmarks.comparison import Contest, Entry, run_contest
from ldgpu.backends.cpu.device import Cpu
from ldgpu.backends.selection import use_device
from tests.kernels.sources import kernel_files

TINY = gpu_steps.Size((1, 4), elements=4, pixels=20, images=4, patches=((8, 4),), density=0.002)


@pytest.mark.parametrize("name", list(gpu_steps.STEPS)[:-2])
def test_each_step_of_the_gpu_check_runs_and_passes_its_own_checks(emulated, name):
    with use_device("cuda") as device:
        result = gpu_steps.STEPS[name](device, TINY)
    assert emulated.counters.launches
    assert json.loads(json.dumps(result))


def test_the_gpu_check_has_every_step_and_records_how_each_ends():
    assert list(gpu_check.TIMED) == list(gpu_steps.STEPS)
    scripts = {"passed": "pass", "failed": "1 / 0", "timed out": "import time; time.sleep(60)"}
    for status, script in scripts.items():
        limit = 0.2 if status == "timed out" else 60
        assert gpu_check.run_step([sys.executable, "-c", script], limit)["status"] == status


def test_the_sanitizers_see_every_kernel_and_fit_the_budget_before_any_timing():
    assert all((gpu_check.ROOT / path).exists() for path in gpu_check.EVERY_KERNEL)
    covered = {f"{name}.cu" for names in gpu_check.EVERY_KERNEL.values() for name in names.split()}
    assert covered == set(kernel_files())
    first = dict(list(gpu_check.commands().items())[:3])
    assert list(first) == ["parity", "memcheck", "racecheck"]
    assert sum(limit for _, limit in first.values()) < gpu_check.BUDGET


def test_a_step_that_times_out_keeps_its_output_and_leaves_no_child():
    record = gpu_check.run_step(["sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $!; wait"], 1)
    assert record["status"] == "timed out"
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int(record["output"]))
        with suppress(psutil.TimeoutExpired):
            child.wait(1)
        assert child.status() == psutil.STATUS_ZOMBIE


def test_the_gpu_check_stops_at_once_without_cudas_libraries(emulated, monkeypatch, tmp_path):
    def fft(array):
        raise ImportError("libcufft.so.12: cannot open shared object file")

    monkeypatch.setattr(emulated.fft, "fft", fft)
    monkeypatch.setattr(sys, "argv", ["gpu_check.py", "-o", str(tmp_path / "check.json")])
    monkeypatch.delattr(gpu_check, "run_step")
    with pytest.raises(SystemExit, match="2"):
        gpu_check.main()
    assert "[cuda13]" in json.loads((tmp_path / "check.json").read_text())["error"]


def test_a_wrong_result_is_never_timed():
    right, wrong = (Entry(lambda value=value: lambda: value, abs, 0.5) for value in (0, 1))
    record = run_contest(Contest("test", right, {"right": right, "wrong": wrong}), Cpu())
    assert record["best_peer"] == "right"
    assert "not timed" in record["peers"]["wrong"]["failure"]
    with pytest.raises(ValueError, match="not timed"):
        run_contest(Contest("test", wrong, {}), Cpu())
