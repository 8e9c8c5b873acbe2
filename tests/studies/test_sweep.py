"""Sweeps: their table, their verdict, resuming, and clusters."""

import sys
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter

import ldgpu
from ldgpu.beamforming.focusing import Focuser
from ldgpu.studies.fingerprints import fingerprint

PROBE = ldgpu.Probe.linear(44, 0.3e-3, 5e6)
PHANTOM = ldgpu.LesionPhantom(-9, size=(9e-3, 0, 9e-3), center=(0, 0, 8e-3), density=6)
SMALL = {"probe": PROBE, "lowpass": [0.5], "realizations": 3, "device": "cpu"}
REGIONS = {"lesion": "disc:0,8mm,1.2mm", "background": "ring:0,8mm,1.8mm,3.7mm"}
GRID = ldgpu.Grid(np.linspace(-4e-3, 4e-3, 104), np.linspace(4e-3, 12e-3, 104))


@pytest.fixture(scope="module")
def data():
    return ldgpu.simulate(PHANTOM, PROBE, realizations=6, device="cpu")


@pytest.fixture(scope="module")
def table():
    return ldgpu.sweep(PHANTOM, "compound:subapertures=2,4", contrasts_db=[-9, 0], **SMALL)


def blurred_das(aperture, weights, sigma, grey_map):
    return grey_map(gaussian_filter(abs((aperture * weights).sum(-1)), (0, *sigma)))


def test_each_row_is_what_the_public_functions_give_for_that_image(table, data):
    assert len(table) == 3 * 2 * 3 * 2
    row = table.query(
        "realization == 2 and contrast_db == -9 and subapertures == 4 and lowpass_wavelengths > 0"
    ).squeeze()
    grid = ldgpu.Grid(np.linspace(-4.5e-3, 4.5e-3, 117), np.linspace(3.5e-3, 12.5e-3, 117))
    image = ldgpu.lowpass(ldgpu.beamform(data, grid, "compound")["compound"][2], grid, 0.154e-3)
    masks = [ldgpu.Disc(0, 8e-3, 1.2e-3).mask(grid), ldgpu.Ring(0, 8e-3, 1.8e-3, 3.2e-3).mask(grid)]
    assert row["gcnr"] == pytest.approx(ldgpu.gcnr(image, *masks), abs=2e-3)
    widths = ldgpu.speckle_fwhm(image, grid, ldgpu.Ring(0, 8e-3, 1.8e-3, 3.78e-3))
    assert [row["axial_fwhm_m"], row["lateral_fwhm_m"]] == pytest.approx(widths, rel=1e-3)
    assert row["gcnr_low"] < row["gcnr"] < row["gcnr_high"]


def test_blur_raises_the_score_the_floor_and_the_speckle_size(table):
    summary = ldgpu.summarize(table).set_index(["contrast_db", "label", "lowpass_wavelengths"])
    summary = summary.sort_index()
    sharp, blurred = (summary.xs(width, level=2) for width in (0, 0.5))
    columns = ["floor", "axial_fwhm_m", "lateral_fwhm_m"]
    assert (blurred[columns] > sharp[columns]).all(axis=None)
    assert (blurred.loc[-9, "gcnr"] > sharp.loc[-9, "gcnr"]).all()
    assert summary.loc[-9, "detectable"].all() and not summary.loc[0, "detectable"].any()


def test_the_verdict_can_be_had_again_from_the_csv(table, tmp_path):
    table.to_csv(tmp_path / "scores.csv", index=False)
    pd.testing.assert_frame_equal(
        ldgpu.verdict(pd.read_csv(tmp_path / "scores.csv")), ldgpu.verdict(table)
    )


@pytest.mark.parametrize("frames", [slice(6), slice(1)])
def test_blurred_das_under_any_rising_grey_map_gets_a_verdict_of_zero(data, frames):
    variants = {
        "plain": ((1.5, 1.5), np.asarray),
        "eighth power": ((2, 2), lambda x: (x / 1e6) ** 8),
        "lateral, in dB": ((0, 1.7), np.log10),
        "axial, root": ((0.6, 0), np.sqrt),
        "sharp, squared": ((0, 0), np.square),
    }
    methods = {
        name: ldgpu.Method(partial(blurred_das, sigma=sigma, grey_map=grey_map), margin=(8, 8))
        for name, (sigma, grey_map) in variants.items()
    }
    table = ldgpu.sweep(data.select(frames=frames), methods, lowpass=[], grid=GRID, **REGIONS)
    verdict = ldgpu.verdict(table).set_index("label")
    assert (verdict["realizations"] == frames.stop).all()
    assert (verdict["verdict"] == "no clear difference").all()
    assert verdict["advantage"].abs().max() < 0.003
    assert verdict.loc["plain", "gcnr"] > table.query("label == 'das'")["gcnr"].mean() + 0.1
    found = verdict[["axial_sigma_m", "lateral_sigma_m"]].to_numpy() / GRID.spacing
    assert found[:2] == pytest.approx(np.array([[1.5, 1.5], [2, 2]]), rel=0.01)


def test_a_sharper_method_is_itself_filtered_and_no_grey_map_changes_its_verdict(data):
    def cf_cubed(aperture, weights):
        das = abs((aperture * weights).sum(-1))
        return (das**3 / weights.sum(-1) / (weights * abs(aperture) ** 2).sum(-1) / 1e6) ** 3

    table = ldgpu.sweep(data, ["cf", cf_cubed], lowpass=[], grid=GRID, **REGIONS)
    cf, cubed = (row for _, row in ldgpu.verdict(table).iterrows())
    assert cf["lateral_sigma_m"] < 0 and cf["verdict"] == "worse"
    assert cubed["advantage"] == pytest.approx(cf["advantage"], abs=1e-3)


def test_the_frames_of_a_still_cine_are_one_realization_and_files_are_one_each(data):
    cines = {name: data.select(frames=[index] * 3) for index, name in enumerate("ab")}
    table = ldgpu.sweep(cines, "das", lowpass=[], grid=GRID, **REGIONS)
    assert table["realization"].tolist() == [0, 0, 0, 1, 1, 1]
    assert table["source"].tolist() == list("aaabbb")


def test_every_frame_is_focused_once_whatever_the_number_of_variants(data, monkeypatch):
    focused, run = [], Focuser.run
    monkeypatch.setattr(
        Focuser, "run", lambda *given: focused.extend(given[1].frames) or run(*given)
    )
    ldgpu.sweep(data, ["cf", "compound:subapertures=2,3"], lowpass=[0.3], grid=GRID, **REGIONS)
    assert focused == list(range(6))


def test_both_devices_give_the_same_table(data, cuda):
    small = data.select(frames=0, transmits=slice(None, None, 4))
    tables = [
        ldgpu.sweep(small, "cf", lowpass=[0.5], grid=GRID, **REGIONS, device=device)
        for device in ("cuda", "cpu")
    ]
    columns = ["gcnr", "axial_fwhm_m", "lateral_fwhm_m"]
    pd.testing.assert_frame_equal(*(table[columns] for table in tables), rtol=5e-3)
    pd.testing.assert_series_equal(*(table["advantage"] for table in tables), atol=5e-3)


def test_an_interrupted_sweep_resumes_where_it_stopped(table, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def interrupt(task, done, total):
        if done == 2:
            raise KeyboardInterrupt

    steps = []
    run = partial(
        ldgpu.sweep, PHANTOM, "compound:subapertures=2,4", contrasts_db=[-9, 0], checkpoint="~"
    )
    with pytest.raises(KeyboardInterrupt):
        run(**SMALL, progress=interrupt)
    resumed = run(**SMALL, progress=lambda *step: steps.append(step))
    assert [done for task, done, _ in steps if task == "Sweeping"] == [2, 3]
    pd.testing.assert_frame_equal(resumed, table, check_exact=True)
    for name, value in {"seed": 1, "lowpass": [0.6], "f_number": 2, "bins": 8}.items():
        with pytest.raises(ldgpu.InputError, match=f"other parameters: {name}"):
            run(**SMALL | {name: value})
    with pytest.raises(ldgpu.InputError, match="too small"):
        run(**SMALL, speckle="disc:3mm,8mm,0.3mm", overwrite=True)
    assert len(list(tmp_path.glob("piece-*"))) == 3
    run(**SMALL | {"realizations": 1}, overwrite=True)
    assert len(list(tmp_path.glob("piece-*"))) == 1


def test_changed_samples_or_changed_code_are_other_parameters(data):
    def make(power):
        return lambda y, w: abs(y).sum(-1) ** power

    changed = replace(data, samples=data.samples.copy())
    assert fingerprint(changed) == fingerprint(data)
    changed.samples[3, 5, 7, 9] += 1
    assert fingerprint(changed) != fingerprint(data)
    assert fingerprint(make(2)) == fingerprint(make(2)) != fingerprint(make(3))
    nested = [eval("lambda y, w: sum(k * y for k in [1] if GAIN)", {"GAIN": g}) for g in (1, 2)]
    assert fingerprint(nested[0]) != fingerprint(nested[1])
    assert fingerprint(lambda y, w: y.max()) != fingerprint(lambda y, w: y.min())


@pytest.mark.parametrize(
    "source",
    [
        "@numba.njit\ndef power(x): return x**P\ndef f(y, w): return power(y)",
        "@functools.cache\ndef power(): return P\ndef f(y, w): return y**power()",
        "@dataclasses.dataclass\nclass M:\n  def __call__(self, y, w): return y**P\nf = M()",
        "class A:\n  def g(s): return P\nclass M(A):\n  def __call__(s, y, w): s.g()\nf = M()",
        "class M:\n  @property\n  def g(s): return P\ndef f(y, w): return y**M().g",
        "class M:\n  @staticmethod\n  def g(y, w): return y**P\nf = lambda y, w: M.g(y, w)",
        "class M: pass\nm = M()\nm.g = P\ndef f(y, w): return y**m.g",
    ],
)
def test_code_that_a_method_reaches_is_among_its_parameters(source):
    def of(power):
        names = {"__name__": "__main__"}
        exec("import dataclasses, functools, numba\n" + source.replace("P", power), names)
        return fingerprint(names["f"])

    assert of("2") == of("2") != of("3")


@pytest.mark.parametrize(
    "source",
    [
        "import toolbox.core\ndef f(y, w): return toolbox.core.power(y)",
        "def f(y, w):\n  from toolbox.core import power\n  return power(y)",
        "def f(y, w):\n  import toolbox_values\n  return y**toolbox_values.P",
    ],
)
def test_the_users_packages_and_their_imports_are_among_its_parameters(
    source, tmp_path, monkeypatch
):
    (tmp_path / "toolbox").mkdir()
    (tmp_path / "toolbox/core.py").write_text("import toolbox_values\npower = abs")
    (tmp_path / "toolbox_values.py").write_text("P = 2")
    monkeypatch.syspath_prepend(tmp_path)
    with patch.dict(sys.modules):
        exec(source, names := {})
        before = fingerprint(names["f"])
        assert fingerprint(names["f"]) == before
        (tmp_path / "toolbox_values.py").write_text("P = 3")
        assert fingerprint(names["f"]) != before


def test_addresses_and_cached_properties_are_not_parameters():
    source = """import functools, numpy
def g(): pass
TABLES = {g: 1}, {g}, numpy.array([g])
class M:
    @functools.cached_property
    def power(self): return 2
    def __call__(self, y, w): return TABLES, self.power
"""
    used, fresh = {"__name__": "__main__"}, {"__name__": "__main__"}
    exec(source + "f = M(); f(0, 0)", used)
    exec(source + "f = M()", fresh)
    assert fingerprint(used["f"]) == fingerprint(fresh["f"])


def test_a_contrasts_intervals_do_not_depend_on_the_order_or_presence_of_others():
    def at_six(contrasts):
        table = ldgpu.sweep(PHANTOM, "cf", contrasts_db=contrasts, **SMALL | {"realizations": 1})
        ends = ["gcnr_low", "gcnr_high", "advantage_low", "advantage_high"]
        return table.query("contrast_db == -6")[ends].to_numpy()

    alone, first, last = map(at_six, ([-6], [-6, -20], [-20, -6]))
    np.testing.assert_allclose(first, last, atol=1e-4)
    np.testing.assert_allclose(first[:, 2:], alone[:, 2:], atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lesion": "disc:0,30mm,1mm"}, "off the grid"),
        ({"speckle": "disc:3mm,8mm,0.3mm"}, "too small for its"),
        ({"lowpass": [2e-4]}, "in wavelengths"),
        ({"lowpass": {"slsc": [1]}}, "Unknown method in lowpass"),
        ({"methods": {"das": "cf"}}, "kept for delay and sum"),
        ({"simulation": {"snr": 10}}, "Did you mean 'snr_db'"),
        ({"realizations": 0}, "at least 1"),
    ],
)
def test_a_sweep_that_cannot_work_names_the_cause(options, message):
    with pytest.raises(ldgpu.InputError, match=message):
        ldgpu.sweep(PHANTOM, **{"methods": "das"} | SMALL | options)


def test_default_regions_never_leave_the_phantom():
    with pytest.raises(ldgpu.InputError, match="no room for a background"):
        ldgpu.sweep(replace(PHANTOM, radius=4e-3), "das", **SMALL)


def test_speckle_too_large_for_its_region_leaves_blanks_and_says_why(data):
    smooth = ldgpu.Method(partial(blurred_das, sigma=(14, 14), grey_map=abs), margin=(56, 56))
    table = ldgpu.sweep(data, {"smooth": smooth}, lowpass=[], grid=GRID, **REGIONS)
    assert table["gcnr"].notna().all()
    assert ldgpu.verdict(table)["verdict"].tolist() == ["unmeasured"]
    assert ldgpu.summarize(table)["lateral_fwhm_m"].isna().tolist() == [False, True]
    assert "smooth has no verdict. The speckle region is too small" in " ".join(
        table.attrs["notes"]
    )


def test_neither_a_blurred_copy_blended_in_nor_clipping_wins_the_verdict(data):
    level = float(np.median(ldgpu.beamform(data, GRID)["das"]))

    def blend(aperture, weights):
        return sum(blurred_das(aperture, weights, (sigma, sigma), abs) for sigma in (0, 5))

    clipped = partial(blurred_das, sigma=(1.5, 1.5), grey_map=lambda x: np.minimum(x, 1.2 * level))
    methods = {
        name: ldgpu.Method(f, margin=(20, 20))
        for name, f in [("blend", blend), ("clipped", clipped)]
    }
    table = ldgpu.sweep(data, methods | {"compound": "compound"}, lowpass=[], grid=GRID, **REGIONS)
    verdict = ldgpu.verdict(table).set_index("label")
    assert verdict.loc[["blend", "compound"], "verdict"].tolist() == ["blurrier", "better"]
    assert verdict.loc["clipped", "advantage"] < 0.003


def test_each_file_is_judged_by_itself_and_copies_add_no_realizations(data):
    some, cine = data.select(frames=slice(4)), data.select(frames=[5] * 3)
    files = [some, cine, some, data.select(frames=5)]
    table = ldgpu.sweep(files, "das", lowpass=[], grid=GRID, **REGIONS)
    assert table["realization"].tolist() == [0, 1, 2, 3, 4, 4, 4, 0, 1, 2, 3, 4]
    with pytest.raises(ldgpu.InputError, match="Rows are repeated"):
        ldgpu.summarize(pd.concat([table, table]))


def test_a_logarithm_of_zero_blanks_only_what_needs_finite_values(data):
    def in_decibels(aperture, weights):
        das = abs((aperture * weights).sum(-1))
        return np.where(das < 0.02 * level, -np.inf, np.log(das))

    level = np.median(ldgpu.beamform(data, GRID)["das"])
    table = ldgpu.sweep(data, in_decibels, lowpass=[0.5], grid=GRID, **REGIONS)
    assert ldgpu.summarize(table)["gcnr"].isna().tolist() == [False, False, False, True]
    assert abs(ldgpu.verdict(table)["advantage"].item()) < 0.003
    assert "the log of zero" in table.attrs["notes"][0]


def test_a_narrow_probes_shading_is_not_taken_for_a_lesion():
    narrow = SMALL | {"probe": ldgpu.Probe.linear(32, 0.2e-3, 5e6), "realizations": 12}
    table = ldgpu.sweep(PHANTOM, "das", contrasts_db=[0], **narrow)
    assert (table["gcnr"] > table["floor"]).mean() < 0.2
