import json

import h5py
import numpy as np
import pytest

from ldgpu.core.grid import Grid
from ldgpu.core.images import Images
from ldgpu.io.saving import save
from tests.io import scenes, writers


def test_channel_data_are_summarized_with_the_overrides_applied(cli, tmp_path):
    path = writers.write_hdf5(tmp_path / "a.uff", writers.uff_plane_waves(iq=True))
    text = cli("info", path).out
    assert all(fact in text for fact in ("UFF", "3 plane, at -7 to 12 deg", "256 IQ", "1480 m/s"))
    options = ["--transmits", "::2", "--sound-speed", "1.5mm/us", "--center-frequency", "4.2MHz"]
    summary = json.loads(cli("info", path, "--json", *options).out)
    assert (summary["transmits"], summary["sound_speed"]) == (2, 1500)
    assert (summary["center_frequency"], summary["demodulation_frequency"]) == (4.2e6, 4e6)


def test_images_and_tracks_are_listed(cli, tmp_path):
    save(
        tmp_path / "a.h5", Images({"[b]": np.ones((5, 2, 3))}, Grid([0, 1e-3, 2e-3], [5e-3, 6e-3]))
    )
    text = cli("info", tmp_path / "a.h5").out
    assert "[b]: (5, 2, 3)" in text and "x 0 to 2 mm, z 5 to 6 mm" in text
    path = writers.write_zea(tmp_path / "b", writers.zea_tree(*[writers.zea_track()] * 2))
    assert "track_0, track_1" in cli("info", path).out


def test_the_description_printed_for_an_unknown_file_works_once_filled_in(cli, tmp_path):
    tree = {'my "rf"': scenes.single_elements().rf(0), "fs": 16.0, "@c": 1480.0, "@site": "text"}
    path, description = writers.write_hdf5(tmp_path / "a.h5", tree), tmp_path / "a.toml"
    with h5py.File(path, "a") as file:
        file["far"] = h5py.ExternalLink("other.h5", "/")
    text = cli("info", path).out
    assert "(24, 24, 256) float64" in text and "fs  () float64 = 16" in text
    assert "external link" in text and "@c  () float64 = 1480" in text and "@site" not in text
    description.write_text(text)
    unfilled = cli("info", path, "--description", description)
    assert (unfilled.status, "kind" in unfilled.err) == (2, True)
    answers = [
        *("axes=transmit,element,time", "sampling_frequency=fs in MHz", "start_time=0"),
        *("sound_speed=1480m/s", "probe.elements=24", "probe.pitch=0.2mm", "pulse.lag=0.5us"),
        "transmits.kind=synthetic_aperture",
    ]
    settings = [word for answer in answers for word in ("--set", answer)]
    summary = json.loads(cli("info", path, "--json", "--description", description, *settings).out)
    assert (summary["sampling_frequency"], summary["start_time"]) == (16e6, -0.5e-6)


@pytest.mark.parametrize(
    "options",
    [
        ("-o", "unused.png"),
        ("--check", "-o", "unused.jpg"),
        ("--frames", "1-3"),
        ("--frames", "::0"),
        ("--frames", "7"),
        ("--lens-delay", "2"),
    ],
)
def test_a_bad_option_gets_one_line(cli, tmp_path, options):
    outcome = cli("info", writers.write_hdf5(tmp_path / "a", writers.native_tree()), *options)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_a_known_format_that_needs_a_description_gets_one_to_fill_in(cli, tmp_path):
    outcome = cli(
        "info", writers.write_mat(tmp_path / "a.mat", writers.must_variables(TXdelay=None))
    )
    assert (outcome.status, "neither TXdelay" in outcome.err) == (2, True)
    assert "param/fs" in outcome.out and 'samples = "RF"' in outcome.out
