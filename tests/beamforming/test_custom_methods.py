"""Users' own methods, and the names that users type."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import uniform_filter

import ldgpu
from ldgpu.beamforming.methods.catalogue import resolve_method, resolve_methods
from ldgpu.core.arrays import on_device
from tests import echoes, oracle


def my_das(aperture, weights):
    return abs((aperture * weights).sum(axis=-1))


@pytest.fixture(scope="module")
def data():
    return echoes.speckle(echoes.probe(6), frames=2)


def test_a_plain_function_gets_numpy_arrays_in_the_inputs_units(data, device):
    def mine(aperture, weights):
        assert type(aperture) is type(weights) is np.ndarray
        return my_das(aperture, weights)

    images = ldgpu.beamform(data, echoes.grid(), ["das", mine], device=device)
    assert oracle.relative_error(images["mine"], images["das"]) < 1e-6


def test_device_arrays_stay_on_the_device(data, cuda):
    def mine(aperture, weights):
        assert on_device(aperture) and on_device(weights)
        return my_das(aperture, weights)

    methods = {"das": "das", "mine": ldgpu.Method(mine, device_arrays=True)}
    images = ldgpu.beamform(data, echoes.grid(), methods, device="cuda")
    assert oracle.relative_error(images["mine"], images["das"]) < 1e-6


def test_a_margin_makes_a_filter_independent_of_the_tiling(data, device):
    def smooth(aperture, weights):
        return uniform_filter(abs(aperture).sum(axis=-1), (1, 5, 7), mode="reflect")

    grid, method = echoes.grid(29, 53), ldgpu.Method(smooth, margin=(2, 3))
    tiled = ldgpu.beamform(data, grid, method, f_number=4, memory_budget=1, device=device)
    whole = smooth(ldgpu.focus(data, grid, f_number=4, device="cpu"), None)
    assert oracle.relative_error(tiled["smooth"], whole) < 1e-4


def test_a_method_that_changes_its_arguments_harms_no_other(data):
    def vandal(aperture, weights):
        aperture[:], weights[:] = 0, 0
        return aperture.real.sum(axis=-1)

    images = ldgpu.beamform(data, echoes.grid(), [vandal, "cf"])
    assert np.array_equal(images["cf"], ldgpu.beamform(data, echoes.grid(), "cf")["cf"])


def test_a_method_may_square_field_ii_amplitudes(data):
    def rms(aperture, weights):
        return np.sqrt((abs(aperture) ** 2).mean(axis=-1))

    faint = replace(data, samples=(data.samples * 1e-25).astype(np.float32))
    images = [ldgpu.beamform(d, echoes.grid(), rms)["rms"] for d in (faint, data)]
    assert oracle.relative_error(images[0] * 1e25, images[1]) < 1e-5
    with pytest.raises(ldgpu.InputError, match="cannot hold"):
        ldgpu.beamform(faint, echoes.grid(), lambda y, w: rms(y, w) ** 2)


@pytest.mark.parametrize(
    "function", [lambda y, w: y.sum(-1), lambda y, w: abs(y), lambda y, w: None]
)
def test_a_method_must_return_real_images(data, function):
    with pytest.raises(ldgpu.InputError, match="must return real values of shape"):
        ldgpu.beamform(data, echoes.grid(), function)


@pytest.mark.parametrize(
    ("text", "method"),
    [
        ("DAS", ldgpu.DAS()),
        ("compound:subapertures=8", ldgpu.Compound(8)),
        ("slsc: lags=5, kernel_wavelengths=0.5", ldgpu.SLSC(lags=5, kernel_wavelengths=0.5)),
        ("cf:bare=True", ldgpu.CF(bare=True)),
    ],
)
def test_text_and_labels_name_the_same_method(text, method):
    assert resolve_method(text) == method == resolve_method(method.label)


def test_a_function_is_found_by_module_or_by_file(tmp_path, monkeypatch):
    (tmp_path / "my_lab_methods.py").write_text("def peak(y, w):\n    return abs(y).max(-1)\n")
    assert list(resolve_methods(f"{tmp_path}/my_lab_methods.py:peak")) == ["peak"]
    monkeypatch.chdir(tmp_path)
    assert list(resolve_methods("my_lab_methods:peak")) == ["peak"]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ("dsa", "Unknown method 'dsa'. Did you mean 'das'"),
        ("compund:subapertures=2", "Did you mean 'compound'"),
        ("compound:parts=2", "Unknown parameter of compound"),
        ("compound:subapertures=0", "at least 1"),
        ("compound:subapertures=2.5", "whole number"),
        ("compound:subapertures", "needs a number"),
        ("das:lags=3", "takes no parameters"),
        ("no_such_module:function", "Cannot import"),
        ("math:pi", "neither a function"),
        ([], "No method"),
        ([3], "function"),
        ([lambda y, w: 0, lambda y, w: 1], "Two methods"),
    ],
)
def test_a_bad_method_is_named(methods, message):
    with pytest.raises(ldgpu.InputError, match=message):
        resolve_methods(methods)
