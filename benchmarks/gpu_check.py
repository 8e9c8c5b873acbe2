"""Everything that needs a GPU, in under ten minutes.

    pip install -e ".[cuda13,test]"  # or cuda12
    python benchmarks/gpu_check.py [-o gpu_check.json] [STEP ...]

It runs the parity tests, compute-sanitizer where it is installed, and the timings beside whichever
peers are installed. Each step is a process of its own, so one that fails or hangs stops no other.
The JSON file is rewritten after every step.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUDGET = 570  # seconds

PYTEST = [sys.executable, "-m", "pytest", "-q", "-m", "cuda", "--tb=short"]
EVERY_KERNEL = {  # tests, and the files in kernels/ for which they are here
    "tests/beamforming/test_parity.py": "resample tabulate focus das cf dmas slsc compound",
    "tests/beamforming/test_adaptive.py": "mv pcf",
    "tests/beamforming/test_demodulation.py": "resample",
    "tests/beamforming/test_neural.py": "subapertures",
    "tests/scoring/test_gcnr.py": "histograms",
    "tests/scoring/test_on_gpu.py": "ranks",
    "tests/simulation": "responses windows",
}
TIMED = {
    "beamforming": 90,
    "scoring": 30,
    "methods": 40,
    "simulation": 40,
    "file_to_scores": 40,
    "launch_shapes": 40,
    "ideal_observers": 40,
    "hyun2022": 90,
}


def commands():
    """Each step's command and its limit in seconds, in order: correctness before speed.

    The limits add up to more than the budget, so it is timings that a slow run goes without.
    """
    steps = {"parity": ([*PYTEST, "-n", "4"], 200)}
    for tool in ("memcheck", "racecheck"):
        sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
        steps[tool] = [*sanitizer, *PYTEST, *EVERY_KERNEL], 120
    for name, limit in TIMED.items():
        steps[name] = [sys.executable, "-m", "benchmarks.gpu_steps", name], limit
    return steps


def run_process(command, limit):
    """The status, and what was printed to each stream. A step that is cut short leaves no child."""
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=os.environ | {"PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            streams = process.communicate(timeout=limit)
            return "failed" if process.returncode else "passed", *streams
        except subprocess.TimeoutExpired:
            pass
        finally:  # also after Ctrl-C, which does not reach another session
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
        return "timed out", *process.communicate()


def run_step(command, limit):
    if not shutil.which(command[0]):
        return {"status": "not installed"}
    if limit <= 0:
        return {"status": "no time left"}
    start = time.monotonic()
    status, out, err = run_process(command, limit)
    record = {"status": status, "seconds": time.monotonic() - start}
    if status == "passed" and "benchmarks.gpu_steps" in command:
        return record | json.loads(out.splitlines()[-1])
    return record | {"output": (out + err)[-6000:]}


def main():
    from ldgpu import DeviceError, InputError
    from ldgpu.backends.selection import use_device

    steps, parser = commands(), argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"Default: {', '.join(steps)}")
    parser.add_argument("-o", "--output", type=Path, default=Path("gpu_check.json"))
    arguments, deadline = parser.parse_args(), time.monotonic() + BUDGET
    if unknown := set(arguments.steps) - set(steps):
        parser.error(f"unknown steps: {', '.join(unknown)}")
    try:
        with use_device("cuda") as device:  # or the parity tests would pass on the emulator
            square = device.xp.ones((2, 2), "complex64")
            device.xp.fft.fft(square @ square).get()  # cuBLAS and cuFFT load only when used
            report = {"device": device.name, "steps": {}}
    except (DeviceError, InputError) as error:
        arguments.output.write_text(json.dumps({"device": None, "error": str(error)}, indent=1))
        parser.exit(2, f"{error}\n")
    for name in arguments.steps or steps:
        command, limit = steps[name]
        report["steps"][name] = run_step(command, min(limit, deadline - time.monotonic()))
        print(f"{name}: {report['steps'][name]['status']}", flush=True)
        arguments.output.write_text(json.dumps(report, indent=1))
    return any(
        step["status"] not in ("passed", "not installed") for step in report["steps"].values()
    )


if __name__ == "__main__":
    sys.exit(main())
