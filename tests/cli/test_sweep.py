"""``ldgpu sweep``, its report, and the commands that run whole jobs."""

import json

import numpy as np
import pandas as pd
import pytest

import ldgpu
from tests import echoes
from tests.report.browser import browser  # noqa: F401

STUDY = """\
# A thin phantom keeps this quick.
methods = ["beside_the_study:total", "compound:subapertures=2,4"]
lowpass = [0, "1/3"]
contrasts = [-12, "-6 dB"]
realizations = 2
probe = "P4-2v"
size = ["20mm", "0mm", "20mm"]
center = "0,0,20mm"
radius = "3 mm"
cine = false
density = 5
f-number = 0
output = "résultats"
"""
REGIONS = ["--lesion", "disc:0,8mm,1.2mm", "--background", "ring:0,8mm,1.8mm,3.7mm"]


@pytest.fixture
def scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    phantom = ldgpu.LesionPhantom(-12, size=(9e-3, 0, 9e-3), center=(0, 0, 8e-3), density=5)
    ldgpu.save(path := "=1+1 <b>.h5", ldgpu.simulate(phantom, echoes.probe(36), device="cpu"))
    return path


def test_a_toml_file_as_notepad_saves_it_runs_a_sweep_beside_itself(cli, tmp_path):
    (study := tmp_path / "Study.TOML").write_bytes(STUDY.replace("\n", "\r\n").encode("utf-8-sig"))
    study.with_name("beside_the_study.py").write_text("def total(y, w): return abs(y).sum(-1)")
    outcome = cli("sweep", study, "--realizations", 3)
    assert outcome.status == 0 and "At equal resolution" in outcome.out
    table = pd.read_csv(tmp_path / "résultats" / "scores.csv")
    assert len(table) == 3 * 2 * 4 * 2
    assert sorted(set(table["contrast_db"])) == [-12, -6]
    assert sorted(set(table["lowpass_wavelengths"])) == pytest.approx([0, 1 / 3])
    settings = json.loads((tmp_path / "résultats" / "settings.json").read_text())
    assert settings["f_number"] == 0 and "P4-2v" in settings["source"]
    assert "keep its realizations with --resume" in cli("sweep", study).err
    assert "other parameters: seed" in cli("sweep", study, "--resume", "--seed", 1).err
    assert cli("sweep", study, "--resume", "--realizations", 4).status == 0
    more = pd.read_csv(tmp_path / "résultats" / "scores.csv")
    assert len(more) == 4 * 2 * 4 * 2 and more[: len(table)].equals(table)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("realisations = 3", "Did you mean 'realizations'"),
        ("[phantom]\nradius = '1mm'", "Unknown key 'phantom'"),
        ("radius = 3", "its unit"),
        ("f_number = 1\nf-number = 2", "given twice"),
        ("lowpass = '0,x'", "Cannot read --lowpass"),
        ("lesion = 'disc:0,40mm,1mm'", "off the grid"),
        ("frames = 2", "for files"),
    ],
)
def test_a_mistake_in_the_toml_file_is_named(cli, tmp_path, line, message):
    (tmp_path / "study.toml").write_text(line)
    outcome = cli("sweep", tmp_path / "study.toml", "-o", tmp_path / "out")
    assert outcome.status == 2 and message in outcome.err
    assert not (tmp_path / "out").exists()


def test_the_report_of_a_file_loads_alone_and_names_stay_text(cli, scan, tmp_path, browser):  # noqa: F811
    grid = ["--x", "-4mm:4mm", "--z", "4mm:12mm"]
    assert cli("sweep", scan, "-o", "out", "-m", "compound", *REGIONS, *grid).status == 0
    assert set(pd.read_csv("out/scores.csv")["source"]) == {f"'{scan}"}
    assert pd.read_csv("out/verdict.csv").eval("advantage_low < advantage < advantage_high").all()
    alone = (tmp_path / "out" / "report.html").rename(tmp_path / "alone.html")
    browser.goto(alone.as_uri())
    assert browser.evaluate("[...document.images].map(i => i.naturalWidth > 500)") == [True] * 4
    text = browser.inner_text("body")
    assert all(fact in text for fact in (scan, "disc:0mm,8mm,1.2mm", "equal shares", "f/1 with"))


def test_the_demo_scores_five_methods_and_leaves_files_that_the_commands_read(cli, tmp_path):
    outcome = cli("demo", "-o", tmp_path)
    assert outcome.status == 0 and "compound" in outcome.out
    scores = pd.read_csv(tmp_path / "scores.csv").set_index("method")["gcnr"]
    assert scores["das"] == pytest.approx(0.778, abs=0.06)  # the closed form at -12 dB
    assert scores["compound"] > scores["das"] > scores["cf"] > scores["slsc"]
    images = ldgpu.read_images(tmp_path / "images.h5")
    again = ldgpu.beamform(ldgpu.load(tmp_path / "channel_data.h5"), images.grid, f_number=0)
    assert np.allclose(again["das"], images["das"], atol=1e-4 * images["das"].max())
    assert "--overwrite" in cli("demo", "-o", tmp_path).err


def test_bench_counts_only_the_points_inside_the_aperture(cli, scan):
    def points(*options):
        grid = ["--x", "0:0", "--z", "6mm:6mm", "--repeats", 1, "-m", "das"]
        return json.loads(cli("bench", scan, "--json", *grid, *options).out)["runs"][0]["points"]

    assert points("--f-number", 0) == 36**2
    assert points() == 20**2  # at f/1, the elements within 3 mm of the axis
