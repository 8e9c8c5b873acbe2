import json

import numpy as np
import pytest

from ldgpu.core.grid import Grid
from ldgpu.core.images import Images
from ldgpu.io.image_files import read_images
from ldgpu.io.saving import save
from ldgpu.workflows.loading import load
from tests.io import scenes, writers


def test_channel_data_stay_in_focus_through_both_layouts(cli, tmp_path):
    path = writers.write_zea(tmp_path / "zea", writers.zea_tree(writers.zea_track(iq=True)))
    assert cli("convert", path, "-o", tmp_path / "a.uff").status == 0
    assert (
        cli("convert", tmp_path / "a.uff", "-o", tmp_path / "a.h5", "--transmits", "1:").status == 0
    )
    scenes.assert_in_focus(load(tmp_path / "a.h5"))
    summary = json.loads(cli("info", tmp_path / "a.h5", "--json").out)
    assert summary["transmits"] == 2
    assert summary["provenance"]["original"]["converted_from"] == str(path)


def test_images_go_to_uff_and_back(cli, tmp_path):
    pixels = np.arange(12, dtype="f4").reshape(2, 2, 3)
    save(tmp_path / "a.h5", Images({"das": pixels, "cf": -pixels}, Grid([0, 1, 2], [5, 6])))
    assert cli("convert", tmp_path / "a.h5", "-o", tmp_path / "b.uff").status == 0
    assert cli("convert", tmp_path / "b.uff", "-o", tmp_path / "c.h5", "--name", "das").status == 0
    np.testing.assert_array_equal(list(read_images(tmp_path / "c.h5").values()), [pixels])
    assert (
        "--frames" in cli("convert", tmp_path / "a.h5", "-o", tmp_path / "d", "--frames", "0").err
    )


def test_a_bare_array_gets_its_grid(cli, tmp_path):
    np.save(tmp_path / "mine.npy", np.ones((3, 2)))
    options = "--x", "-1mm:1mm", "--z", "5mm:6mm", "--axes", "x,z"
    assert cli("convert", tmp_path / "mine.npy", "-o", tmp_path / "a.h5", *options).status == 0
    assert read_images(tmp_path / "a.h5").grid.x.tolist() == [-1e-3, 0, 1e-3]
    assert "own grid" in cli("convert", tmp_path / "a.h5", "-o", tmp_path / "b.h5", *options).err


def test_the_output_may_never_be_the_input(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = writers.write_hdf5(tmp_path / "a.h5", writers.native_tree())
    (tmp_path / "alias.h5").symlink_to(path)
    before = path.read_bytes()
    for source, output in ((path, tmp_path / "alias.h5"), ("~/a.h5", path), (path, "~/a.h5")):
        outcome = cli("convert", source, "-o", output, "--overwrite")
        assert (outcome.status, "is an input" in outcome.err) == (2, True)
    assert path.read_bytes() == before


@pytest.mark.parametrize("output", ["/", "x.jpg", "x.mat"])
def test_the_output_may_not_be_a_folder_or_be_named_as_another_format(
    cli, tmp_path, monkeypatch, output
):
    monkeypatch.chdir(tmp_path)
    path = writers.write_hdf5(tmp_path / "a.h5", writers.native_tree())
    assert cli("convert", path, "-o", output).status == 2
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("command", ["convert", "beamform"])
@pytest.mark.parametrize("settings", [(), ("--set", "decimation=1")])
def test_a_description_is_recorded_and_never_replaced(cli, tmp_path, command, settings):
    path = writers.write_hdf5(tmp_path / "a.h5", {"rf": np.ones((4, 4, 90))})
    (description := tmp_path / "toml.h5").write_text(
        'samples = "rf"\naxes = "transmit,element,time"\nsampling_frequency = "20 MHz"\n'
        'start_time = 0\nsound_speed = "1540 m/s"\nprobe.pitch = "0.3 mm"\npulse.lag = 0\n'
        'probe.center_frequency = "5 MHz"\ntransmits.kind = "synthetic_aperture"\n'
    )
    words = [command, path, "--description", description, *settings, "--frames", "0:1"]
    words += ["--no-picture", "--x", "0mm:1mm", "--z", "1mm:2mm"] * (command == "beamform")
    assert "is an input" in cli(*words, "-o", description, "--overwrite").err
    assert cli(*words, "-o", tmp_path / "b.h5").status == 0
    reading = json.loads(cli("info", tmp_path / "b.h5", "--json").out)["provenance"]["reading"]
    assert (reading["description"]["probe"]["pitch"], reading["frames"]) == ("0.3 mm", "0:1:")
