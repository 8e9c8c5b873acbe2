import numpy as np
import pytest
from scipy import ndimage, stats

from ldgpu.core.errors import InputError
from ldgpu.core.images import Images
from ldgpu.core.regions import Disc, Ring
from ldgpu.report.scores import score_notes, score_rows
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.table import FURTHER_SCORES, score
from tests.scoring.speckle import envelope, grid_of

GRID = grid_of(64, 64)
LESION, BACKGROUND = Disc(0, 3.15e-3, 1.3e-3), Ring(0, 3.15e-3, 1.5e-3, 3.1e-3)
MASKS = LESION.mask(GRID), BACKGROUND.mask(GRID)


def frames(count, seed=0):
    return envelope(seed, (count, *GRID.shape), (2, 2)) * np.where(MASKS[0], 0.5, 1)


def row_of(images, **options):
    return score(images, LESION, BACKGROUND, grid=GRID, **options).iloc[0]


def width(row):
    return row.gcnr_high - row.gcnr_low


def test_independent_frames_give_students_intervals_and_paired_differences():
    das = frames(8)
    blurred = ndimage.gaussian_filter(das, (0, 1, 1))
    table = score(Images({"blurred": blurred, "das": das}, GRID), LESION, BACKGROUND)
    row, scores = table.iloc[0], gcnr(blurred, *MASKS)
    alone, paired = stats.ttest_1samp(scores, 0), stats.ttest_rel(scores, gcnr(das, *MASKS))
    assert row.realizations == 8 and row.detectable
    assert (row.gcnr_low, row.gcnr_high) == pytest.approx(alone.confidence_interval())
    assert (row.difference_low, row.difference_high) == pytest.approx(paired.confidence_interval())
    assert row.floor > table.floor[1] and row.axial_rank_fwhm_m > table.axial_rank_fwhm_m[1]


@pytest.mark.parametrize(
    "cine",
    [
        lambda image: [image] * 16,
        lambda image: image + 0.3 * frames(16, seed=1),
        lambda image: [np.rot90(each, turn) for each in (image, image.T) for turn in range(4)],
        lambda image: np.repeat(frames(4), 4, axis=0),
    ],
    ids=["identical", "noisy", "rotating", "repeated"],
)
def test_a_cine_is_no_more_certain_than_one_of_its_frames(cine):
    images = np.array(cine(frames(1)[0]))
    row = row_of(images)
    assert row.realizations == 1
    assert width(row) > 0.7 * width(row_of(images[0]))


def test_the_user_can_say_what_the_frames_are():
    assert row_of(frames(8), independent=False).realizations == 1
    assert width(row_of(np.repeat(frames(1), 4, axis=0), independent=True)) > 0


def test_a_grey_map_gains_nothing_on_the_common_scale(device):
    images = Images({"das": frames(1), "cubed": frames(1) ** 3}, GRID)
    table = score(images, LESION, BACKGROUND, scores="all", device=device)
    same = ["gcnr", "floor", "axial_rank_fwhm_m", "axial_autoinformation_m", *FURTHER_SCORES[:-1]]
    assert table.loc[1, same].tolist() == pytest.approx(table.loc[0, same].tolist())
    assert -0.01 < table.difference_low[1] < 0 < table.difference_high[1] < 0.01
    assert any("common scale" in note for note in score_notes(table))


def test_unmatched_scales_are_said_to_be_so():
    images = Images({"das": frames(1), "cubed": frames(1) ** 3}, GRID)
    table = score(images, LESION, BACKGROUND, match="none")
    assert table.contrast_db[1] == pytest.approx(3 * table.contrast_db[0], rel=0.15)
    assert any("cannot be compared" in note for note in score_notes(table))


def test_each_lesion_and_frame_can_have_its_own_row():
    lesions = {"dark": LESION, "none": "disc:-2.4mm,0.8mm,0.7mm"}
    backgrounds = {"none": "rectangle:0mm,5.5mm,6mm,1.6mm", "dark": MASKS[1]}
    table = score(frames(2), lesions, backgrounds, grid=GRID, per_frame=True)
    assert table.gcnr[:2].tolist() == gcnr(frames(2), *MASKS).tolist()
    header, rows = score_rows(table)
    assert [[row[0], row[2], row[header.index("detectable")]] for row in rows] == [
        ["dark", "0", "yes"],
        ["dark", "1", "yes"],
        ["none", "0", "no"],
        ["none", "1", "no"],
    ]


def test_what_cannot_be_measured_is_blank_and_explained():
    with np.errstate(divide="ignore"):
        logarithm = np.log(np.where(frames(1) < 0.1, 0, frames(1)))
    table = score({"log": logarithm, "flat": MASKS[0]}, LESION, BACKGROUND, grid=GRID, match="none")
    assert table.gcnr[1] == 1
    assert table.floor.isna().tolist() == [False, True]
    assert table.cnr.isna().tolist() == [True, False]
    notes = " ".join(table.attrs["notes"])
    assert "flat has no floor" in notes and "log has no contrast" in notes
    assert score_rows(table)[1][1][1:4] == ["1.000", "-", "-"]


def test_nan_around_a_sector_changes_no_rank_score():
    image = np.where(MASKS[0] | MASKS[1], frames(1), np.nan)
    table = score({"das": image, "squared": image**2}, LESION, BACKGROUND, grid=GRID)
    assert table.gcnr.tolist() == [gcnr(frames(1)[0], *MASKS)] * 2
    assert table.cnr[1] == pytest.approx(table.cnr[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grid": None}, "Pass grid="),
        ({"images": {"a": frames(1), "b": frames(2)}}, "a has 1, b has 2"),
        ({"images": {"a": frames(1) * np.nan}}, "Cannot score a.*NaN"),
        ({"background": [BACKGROUND] * 2}, "one for all, or one for each"),
        ({"background": Disc(0, 3e-3, 2e-3)}, "overlap"),
        ({"reference": "dsa"}, "Unknown reference"),
        ({"scores": ["helinger"]}, "Did you mean"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    arguments = {"images": frames(1), "lesion": LESION, "background": BACKGROUND, "grid": GRID}
    with pytest.raises(InputError, match=message):
        score(**arguments | change)
