"""The benchmarks' own code. Nothing here asserts a time."""

import json
import sys

import pytest

from benchmarks import gpu_check, gpu_steps
from benchmarks.comparison import Contest, Entry, run_contest
from ldgpu.backends.cpu.device import Cpu
from ldgpu.backends.selection import use_device

TINY = gpu_steps.Size((1, 4), elements=4, pixels=20, images=4, patches=((8, 4),), density=0.002)


@pytest.mark.parametrize("name", list(gpu_steps.STEPS)[:-2])
def test_each_step_of_the_gpu_check_runs_and_passes_its_own_checks(emulated, name):
    with use_device("cuda") as device:
        result = gpu_steps.STEPS[name](device, TINY)
    assert emulated.counters.launches
    assert json.loads(json.dumps(result))


def test_the_gpu_check_has_every_step_and_records_how_each_ends():
    assert list(gpu_check.TIMED) == list(gpu_steps.STEPS)
    assert all((gpu_check.ROOT / path).exists() for path in gpu_check.EVERY_KERNEL)
    scripts = {"passed": "pass", "failed": "1 / 0", "timed out": "import time; time.sleep(60)"}
    for status, script in scripts.items():
        limit = 0.2 if status == "timed out" else 60
        assert gpu_check.run_step([sys.executable, "-c", script], limit)["status"] == status


def test_a_wrong_result_is_never_timed():
    right, wrong = (Entry(lambda value=value: lambda: value, abs, 0.5) for value in (0, 1))
    record = run_contest(Contest("test", right, {"right": right, "wrong": wrong}), Cpu())
    assert record["best_peer"] == "right"
    assert "not timed" in record["peers"]["wrong"]["failure"]
    with pytest.raises(ValueError, match="not timed"):
        run_contest(Contest("test", wrong, {}), Cpu())
