"""The reproduction, and the examples, which use the same phantom."""

import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_quick_reproduction_is_near_an_independent_model(cli, tmp_path):
    outcome = cli("reproduce", "hyun2022", "--quick", "-o", tmp_path)
    assert outcome.status == 0 and "Holds: Very coarse bins" in outcome.out
    for number in range(5, 10):
        assert (tmp_path / f"figure{number}.pdf").read_bytes().startswith(b"%PDF")
    table = pd.read_csv(tmp_path / "scores.csv")
    plain = table[(table["lowpass_wavelengths"] == 0) & table["subapertures"].fillna(4).eq(4)]
    scores = plain.pivot_table("gcnr", "method", "contrast_db")
    # From a 2-D model by other hands, whose realizations scatter by 0.02.
    assert scores.loc["das"].tolist() == pytest.approx([0.93, 0.76, 0.44, 0.06], abs=0.04)
    expected = {"cf": 0.32, "slsc": 0.19, "dmas": 0.35, "compound": 0.55}
    assert scores[-6][list(expected)].to_dict() == pytest.approx(expected, abs=0.05)
    widths = plain.query("method == 'das'")[["axial_fwhm_m", "lateral_fwhm_m"]].mean()
    assert widths.tolist() == pytest.approx([145e-6, 160e-6], rel=0.1)
    assert scores.loc["neural", -6] > 0.9


def test_the_example_finds_that_compounding_wins_and_cf_loses(capsys):
    runpy.run_path(EXAMPLES / "judge_your_beamformer.py")
    verdicts = [line.split()[1:3] for line in capsys.readouterr().out.splitlines()[-2:]]
    assert verdicts == [["two_halves", "better"], ["cf", "worse"]]


def test_the_example_scores_the_measured_disc(public_data, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(public_data / "real" / "must_PWI_disk.mat")])
    scores = runpy.run_path(EXAMPLES / "score_a_file.py")["scores"]
    assert scores["gcnr"][0] == pytest.approx(0.915, abs=0.01)
