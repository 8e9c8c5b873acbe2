"""A write that is cut short leaves the earlier output intact, and nothing that looks finished."""

import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.core.lazy import LazyFrames
from ldgpu.io.saving import save
from ldgpu.workflows.loading import load
from tests.io.scenes import plane_wave_data

WRITER = """
import os, resource, signal, sys
import numpy as np
import ldgpu
from ldgpu.core.lazy import LazyFrames
from ldgpu.io.saving import save

def frame(index):
    if index == 2 and sys.argv[2] != "full":
        os.kill(os.getpid(), getattr(signal, sys.argv[2]))
    return np.ones((8, 8, 100))

signal.signal(signal.SIGINT, signal.default_int_handler)
samples, probe = LazyFrames((4, 8, 8, 100), np.dtype("f8"), frame), ldgpu.Probe.linear(8, 3e-4, 5e6)
data = ldgpu.ChannelData(samples, probe, ldgpu.SyntheticAperture(), sampling_frequency=2e7)
images = ldgpu.Images({"das": np.ones((9, 50, 50))}, ldgpu.Grid(np.arange(50), np.arange(50)))
if sys.argv[2] != "full":
    save(sys.argv[1], data, overwrite=True)
for limit in (50, 3_000, 9_000, 30_000, 80_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for value in (data, images):
        try:
            save(sys.argv[1], value, overwrite=True)
        except OSError as error:
            print(error)
"""


def interrupted(path, how):
    path.write_text("earlier")
    command = [sys.executable, "-B", "-c", WRITER, str(path), how]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert path.read_text() == "earlier"
    return result, [other for other in path.parent.iterdir() if other != path]


def test_ctrl_c_leaves_nothing_behind(tmp_path):
    result, others = interrupted(tmp_path / "a.h5", "SIGINT")
    assert (result.returncode, others) == (-signal.SIGINT, [])


@pytest.mark.parametrize("name", ["a.h5", "a.uff"])
def test_a_kill_leaves_only_a_hidden_file_that_does_not_load(tmp_path, name):
    _, (partial,) = interrupted(tmp_path / name, "SIGKILL")
    assert partial.name.startswith(".") and partial.suffix == ".partial"
    with pytest.raises(InputError):
        load(partial)


@pytest.mark.parametrize("name", ["a.h5", "a.uff"])
def test_a_disk_that_fills_gives_one_message_and_leaves_nothing(tmp_path, name):
    result, others = interrupted(tmp_path / name, "full")
    assert (result.returncode, result.stderr, others) == (0, "", [])
    assert [line[:15] for line in result.stdout.splitlines()] == ["Could not write"] * 10


def test_too_little_room_is_refused_before_any_frame_is_read(tmp_path):
    data = plane_wave_data()
    count = shutil.disk_usage(tmp_path).total // data.samples.nbytes + 1
    endless = LazyFrames((count, *data.shape[1:]), np.dtype("f8"), pytest.fail)
    with pytest.raises(InputError, match="GB free"):
        save(tmp_path / "new" / "a.h5", replace(data, samples=endless))
    assert not list(tmp_path.iterdir())


def test_nothing_is_replaced_unasked_or_saved_under_a_misleading_name(tmp_path):
    save(tmp_path / "a.h5", plane_wave_data())
    for name, message in (("a.h5", "--overwrite"), ("a.mat", ".h5")):
        with pytest.raises(InputError, match=message):
            save(tmp_path / name, plane_wave_data())
    save(tmp_path / "scan_7.5MHz", plane_wave_data())
    assert load(tmp_path / "scan_7.5MHz").shape == plane_wave_data().shape


def test_a_tilde_is_the_home_folder_for_writing_as_for_reading(tmp_path, monkeypatch):
    cloudpickle = pytest.importorskip("cloudpickle")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    for name in ("~/a.h5", "~nobody-at-all.h5"):
        save(name, data := plane_wave_data())
        copy = cloudpickle.loads(cloudpickle.dumps(load(name)))
        np.testing.assert_array_equal(copy.samples[:], data.samples)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "~nobody-at-all.h5"]
