"""``ldgpu simulate``."""

import numpy as np
import pytest

from ldgpu.core.probe import Probe
from ldgpu.core.transmits import PlaneWaves
from ldgpu.simulation.phantoms import LesionPhantom, Scatterers
from ldgpu.simulation.simulator import simulate
from ldgpu.workflows.loading import load

SMALL = ("--probe", "P4-2v", "--size", "4mm,0,4mm", "--device", "cpu")


def test_the_file_holds_what_the_library_simulates(cli, tmp_path):
    options = ("--contrast", "-inf", "--realizations", 2, "--seed", 3, "--snr", 20)
    outcome = cli("simulate", "-o", tmp_path / "a.h5", *SMALL, *options, "--angles", "-0.1rad,0")
    assert outcome.status == 0
    phantom, transmits = LesionPhantom(-np.inf, size=(4e-3, 0, 4e-3)), PlaneWaves([-0.1, 0])
    expected = simulate(
        phantom, Probe.preset("P4-2v"), transmits, realizations=2, seed=3, snr_db=20, device="cpu"
    )
    np.testing.assert_array_equal(load(tmp_path / "a.h5").samples[:], expected.samples)


def test_scatterers_come_from_a_numpy_file(cli, tmp_path):
    np.save(tmp_path / "points.npy", [[1e-3, 0, 20e-3, -2]])
    options = ("--scatterers", tmp_path / "points.npy", "--signal", "rf", "--device", "cpu")
    assert cli("simulate", "-o", tmp_path / "a.h5", *options).status == 0
    point = Scatterers([1e-3, 0, 20e-3], -2)
    expected = simulate(point, Probe.preset("L12-3v"), signal="rf", device="cpu")
    np.testing.assert_array_equal(load(tmp_path / "a.h5").samples[:], expected.samples)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--realizations", 10**9), "free"),
        (("--center", "0,0,1mm"), "on or behind"),
        (("--center", "0,0,20"), "unit"),
        (("--map", __file__), "numpy.save"),
        (("--scatterers", __file__), "no other phantom option"),
        (("--angles", "0", "--source", "0,-5mm"), "not both"),
    ],
)
def test_a_bad_request_writes_nothing(cli, tmp_path, options, message):
    outcome = cli("simulate", "-o", tmp_path / "a.h5", *SMALL, *options)
    assert outcome.status == 2
    assert message in outcome.err
    assert not list(tmp_path.iterdir())


def test_the_output_may_not_be_the_scatterers(cli, tmp_path):
    np.save(tmp_path / "a.npy", [[0, 0, 20e-3]])
    path = (tmp_path / "a.npy").rename(tmp_path / "a.dat")
    assert "is an input" in cli("simulate", "-o", path, "--scatterers", path, "--overwrite").err
