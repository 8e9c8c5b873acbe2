"""``ldgpu beamform`` and ``ldgpu info --check``."""

import json
import tracemalloc
from dataclasses import replace

import h5py
import numpy as np
import pytest
from PIL import Image

import ldgpu
from ldgpu.backends.cpu.device import Cpu
from ldgpu.core.lazy import LazyFrames
from tests import echoes

GRID = ["--x", "-0.5mm:0.5mm:0.1mm", "--z", "5.5mm:6.5mm:50um"]


@pytest.fixture
def data():
    return echoes.speckle(echoes.probe(8), ldgpu.PlaneWaves([-0.05, 0.05]), frames=3, count=9)


@pytest.fixture
def scan(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ldgpu.save("scan.h5", data)
    return tmp_path / "scan.h5"


def written(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def test_the_file_holds_what_python_returns_and_how_it_was_made(cli, data, scan, device):
    methods = ["das", "compound:subapertures=3"]
    options = ["-m", methods[0], "-m", methods[1], "--f-number", 2, "--device", device]
    assert cli("beamform", scan, "-o", "out.h5", *GRID, *options).status == 0
    images = ldgpu.read_images("out.h5")
    assert images.grid.x == pytest.approx(np.arange(-5, 6) * 1e-4)
    expected = ldgpu.beamform(data, images.grid, methods, f_number=2, device=device)
    assert all(np.array_equal(images[name], expected[name]) for name in methods)
    assert images.settings == expected.settings
    assert images.settings["ldgpu_version"] == ldgpu.__version__
    with Image.open("out.png") as picture:
        assert picture.width > picture.height > 300


def test_a_users_function_runs_from_the_command_line(cli, scan, tmp_path):
    (tmp_path / "lab.py").write_text("def mine(y, w):\n    return abs((y * w).sum(-1))\n")
    cli("beamform", scan, "-o", "out", "-m", "lab:mine", "-m", "das", "--no-picture", *GRID)
    images = ldgpu.read_images("out/scan.h5")
    assert images["mine"] == pytest.approx(images["das"], abs=1e-5 * float(images["das"].max()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.h5"], "missing.h5"),
        (["cut.h5"], "cut.h5"),
        (["notes.txt"], "not an HDF5"),
        (["nan.h5"], "frame 2, transmit 0, element 1"),
        (["scan.h5", "-m", "dsa"], "Unknown method"),
        (["scan.h5", "--z", "5m:7m"], "outside the record"),
        (["scan.h5", "--z", "5:7"], "its unit"),
        (["scan.h5", "--z", "7mm:5mm"], "low to high"),
        (["scan.h5", "--z", "5mm:7mm:0.000001um"], "Check its unit"),
        (["scan.h5", "--x", "0:1mm", "--sector", "0:5deg"], "not both"),
        (["scan.h5", "--device", "gpu"], "Unknown device"),
        (["scan.h5", "--dynamic-range", "0"], "positive"),
        (["scan.h5", "nan.h5"], "need a folder"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(cli, data, scan, arguments, message):
    scan.with_name("cut.h5").write_bytes(scan.read_bytes()[:9000])
    scan.with_name("notes.txt").write_text("Scanned on Tuesday.")
    data.samples[2, 0, 1, 7] = np.nan
    ldgpu.save("nan.h5", data)
    before = written(scan.parent)
    outcome = cli("beamform", *arguments, "-o", "out.h5")
    assert outcome.status == 2
    assert message in outcome.err and outcome.err.count("Error:") == 1
    assert written(scan.parent) == before


def test_no_file_is_replaced_unasked_and_the_input_never(cli, scan):
    content = scan.read_bytes()
    for output in (scan, scan.parent):
        assert "is an input" in cli("beamform", scan, "-o", output, "--overwrite").err
    scan.with_name("out.png").write_text("mine")
    assert "--overwrite" in cli("beamform", scan, "-o", "out.h5").err
    assert written(scan.parent) == ["out.png", "scan.h5"]
    assert cli("beamform", scan, "-o", "out.h5", "--overwrite", *GRID).status == 0
    assert scan.read_bytes() == content


def test_one_bad_file_stops_no_other_and_equal_names_do_not_clash(cli, data, scan, tmp_path):
    ldgpu.save("b/scan.h5", data.select(frames=1))
    (tmp_path / "bad.h5").write_text("?")
    outcome = cli("beamform", "scan.h5", "bad.h5", "b/scan.h5", "-o", "out", "--no-picture", *GRID)
    assert outcome.status == 2
    assert "bad.h5" in outcome.err and "1 of 3 files failed" in outcome.err
    frames = {
        name: len(ldgpu.read_images(f"out/{name}")["das"]) for name in written(tmp_path / "out")
    }
    assert frames == {"scan.h5.h5": 3, "b-scan.h5.h5": 1}


def test_memory_does_not_grow_with_the_number_of_frames(cli, data, scan, monkeypatch):
    monkeypatch.setattr(Cpu, "memory_budget", lambda self: 4 << 20)
    long = LazyFrames((1500, *data.shape[1:]), data.samples.dtype, lambda i: data.samples[i % 3])
    ldgpu.save("long.h5", replace(data, samples=long))
    cli("beamform", scan, "-o", "short.h5", "--no-picture", "--device", "cpu")
    tracemalloc.start()
    cli("beamform", "long.h5", "-o", "out.h5", "--no-picture", "--device", "cpu")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    with h5py.File("out.h5") as file:
        assert peak < 5 << 20 < file.id.get_filesize() / 2 < long.nbytes
    images = ldgpu.read_images("out.h5")["das"]
    assert np.array_equal(images[-3:], ldgpu.read_images("short.h5")["das"])


def test_a_sector_is_written_with_its_grid_which_can_be_used_again(cli, scan):
    cli("beamform", scan, "-o", "fan.h5", "--sector", "-10deg:10deg:1deg", "--z", "5mm:7mm")
    cli("beamform", scan, "-o", "again.uff", "--grid", "fan.h5")
    first, again = ldgpu.read_images("fan.h5"), ldgpu.read_images("again.uff")
    assert np.degrees(again.grid.angles) == pytest.approx(np.arange(-10, 11), abs=1e-4)
    assert np.array_equal(first["das"], again["das"])


@pytest.mark.parametrize(("speed", "lag"), [(1540, 0), (1620, 0.9e-6)])
def test_the_check_finds_the_true_sound_speed_and_lag(cli, tmp_path, monkeypatch, speed, lag):
    monkeypatch.chdir(tmp_path)
    targets = [(0, 4e-3), (-1e-3, 8e-3), (1e-3, 13e-3)]
    options = {"start_time": 2e-6, "duration": 20e-6}
    data = echoes.record(echoes.probe(64, 0.15e-3), ldgpu.PlaneWaves([0]), targets, **options)
    ldgpu.save("scan.h5", replace(data, sound_speed=speed, start_time=data.start_time + lag))
    timing = json.loads(cli("info", "scan.h5", "--check", "--json").out)["timing"]
    assert timing["sound_speed"] == pytest.approx(1540, rel=0.01)
    assert timing["time_offset"] == pytest.approx(lag, abs=0.2e-6)
    assert timing["is_clearly_better"] == bool(lag)
    assert (tmp_path / "scan-check.png").stat().st_size > 10_000


def test_nothing_is_said_to_be_written_where_every_file_fails(cli, scan):
    assert cli("beamform", "a.h5", "b.h5", "-o", "out").err.endswith("2 of 2 files failed.\n")
