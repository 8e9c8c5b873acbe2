import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from ldgpu.observers.cascade import observe
from ldgpu.observers.reader_files import StudyKey
from ldgpu.observers.tasks import MapTask
from tests.observers.dense import SYSTEM, small_task

SMALL = ("--size", "1.2mm", "--radius", "0.4mm", "--pairs", 60)
SPACING = "25um,50um"


def test_a_users_maps_and_pulse_give_what_python_gives(cli, tmp_path):
    maps = small_task(4).maps_at(2e-5)
    files = [tmp_path / name for name in ("benign.npy", "malignant.mat", "pulse.npy")]
    np.save(files[0], 3 * maps.benign)
    savemat(files[1], {"variance": 3 * maps.malignant})
    np.save(files[2], SYSTEM.pulse)
    outcome = cli(
        *("observe", "--maps", *files[:2], "--spacing", SPACING, "-o", tmp_path),
        *("--pulse", files[2], "--pulse-spacing", SPACING, "--observer", "rf"),
    )
    assert outcome.status == 0, outcome.err
    expected = observe(MapTask(maps), SYSTEM, observers="rf").thresholds()["contrast_mm2"][0]
    found = pd.read_csv(tmp_path / "thresholds.csv")["contrast_mm2"][0]
    assert found == pytest.approx(expected, rel=0.02)
    assert json.loads((tmp_path / "settings.json").read_text())["system"]["pulse"] == "measured"


def test_a_reader_study_comes_with_its_key(cli, tmp_path):
    design = ("--reader-study", "--trials", 6, "--practice", 2, "--contrast-mm2", 0.05)
    outcome = cli("observe", "--task", 5, *SMALL, *design, "-o", tmp_path)
    assert outcome.status == 0, outcome.err
    key = StudyKey.read(tmp_path / "key.json")
    assert (key.trials, key.contrast) == (6, pytest.approx(5e-8))
    assert key.study in (tmp_path / "study.html").read_text(encoding="utf-8")
    assert "Interior level" in outcome.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--interior", 0), "must be positive"),
        (("--task", 1, "--snr", "-40dB"), "No contrast gives"),
        (("--task", "spicules"), "Did you mean 'spiculation'"),
        (("--spacing", "25um"), "axial,lateral"),
        (("--f-number", 2), "Add --probe"),
        (("--probe", "L12-3v", "--bandwidth", 0.6), "--bandwidth does not go with --probe"),
        (("--maps", "a.npy", "b.npy"), "does not go with --maps"),
        (("--trials", 10), "Add --reader-study"),
        (("--reader-study",), "one --task"),
        (("--task", 1, "--reader-study", "--contrast-mm2", 50), "has contrasts up to"),
        (("--task", 1, "--reader-study", "--trials", 10**7), "a page holds"),
    ],
)
def test_mistakes_get_a_message_and_no_output(cli, tmp_path, arguments, message):
    outcome = cli("observe", *SMALL, *arguments, "-o", tmp_path / "out")
    assert outcome.status == 2 and message in outcome.err
    assert not (tmp_path / "out").exists()
