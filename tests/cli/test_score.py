import io
import json

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

import ldgpu
from ldgpu.core.grid import Grid
from ldgpu.core.images import Images
from ldgpu.io.saving import save
from ldgpu.scoring.gcnr import gcnr
from tests.scoring.test_table import BACKGROUND, GRID, LESION, MASKS, frames

REGIONS = "--lesion", LESION, "--background", BACKGROUND
EXTENT = "--x", "-3.15mm:3.15mm", "--z", "0mm:6.3mm"
GREY = (frames(1)[0] * 60).clip(0, 255).astype(np.uint8)


@pytest.fixture
def file(tmp_path):
    save(tmp_path / "images.h5", Images({"das": frames(4), "=$x^$": frames(4) ** 2}, GRID))
    return tmp_path / "images.h5"


def test_the_table_and_the_files_hold_the_same_scores(cli, file, tmp_path):
    names = [tmp_path / name for name in ("s.csv", "s.json", "s.png")]
    run = cli("score", file, *REGIONS, "--score", "lp,roc_area", *(f"-o{name}" for name in names))
    expected = gcnr(frames(4), *MASKS).mean()
    assert run.status == 0
    for words in (f"{expected:.3f} [", "floor", "common scale", "4 independent", "roc_area"):
        assert words in run.out
    table, content = pd.read_csv(names[0]), json.loads(names[1].read_text())
    assert table.method.tolist() == ["das", "'=$x^$"]
    assert table.lesion_region[0] == content["settings"]["regions"][0]["lesion"] == str(LESION)
    assert table.ldgpu_version[0] == content["settings"]["version"] == ldgpu.__version__
    assert [table.gcnr[0], content["scores"][0]["gcnr"]] == pytest.approx([expected] * 2)
    assert content["scores"][0]["difference"] is None
    with Image.open(names[2]) as picture:
        assert np.asarray(picture).std() > 0
    assert "--overwrite" in cli("score", file, *REGIONS, "-o", names[0]).err


@pytest.mark.parametrize("name", ["grey.png", "grey.tif", "grey.npy", "grey.mat"])
def test_images_from_elsewhere_score_as_their_pixels_do(cli, tmp_path, name):
    Image.fromarray(GREY).save(tmp_path / "grey.png")
    Image.fromarray(GREY).save(tmp_path / "grey.tif")
    np.save(tmp_path / "grey.npy", GREY)
    savemat(tmp_path / "grey.mat", {"bmode": GREY})
    run = cli("score", tmp_path / name, *REGIONS, *EXTENT, "--csv")
    assert pd.read_csv(io.StringIO(run.out)).gcnr[0] == pytest.approx(gcnr(GREY, *MASKS))


def test_regions_can_be_mask_files(cli, file, tmp_path):
    Image.fromarray(MASKS[0]).save(tmp_path / "lesion.png")
    np.save(tmp_path / "background.npy", MASKS[1])
    masks = "--lesion", f"mask:{tmp_path}/lesion.png", "--background", tmp_path / "background.npy"
    (row,) = json.loads(cli("score", file, *masks, "--method", "das", "--json").out)["scores"]
    assert row["gcnr"] == pytest.approx(gcnr(frames(4), *MASKS).mean())


def test_a_clipped_ring_is_scored_and_reported(cli, file):
    run = cli("score", file, *REGIONS[:3], "ring:0mm,3.15mm,2mm,4mm", "--method", "das")
    assert run.status == 0 and "partly off the grid" in run.out


def test_the_frames_of_the_spinning_disc_count_as_one_image(cli, public_data, tmp_path):
    grid = Grid(x=np.linspace(-12.5e-3, 12.5e-3, 126), z=np.linspace(10e-3, 35e-3, 126))
    data = ldgpu.load(public_data / "real" / "must_PWI_disk.mat")
    save(tmp_path / "disc.h5", ldgpu.beamform(data, grid, ["das"], f_number=1.5, device="cpu"))
    regions = "--lesion", "disc:-1mm,22.5mm,8mm", "--background", "outside:disc:-1mm,22.5mm,12mm"
    (row,) = json.loads(cli("score", tmp_path / "disc.h5", *regions, "--json").out)["scores"]
    assert (row["frames"], row["realizations"], row["detectable"]) == (32, 1, True)
    assert row["gcnr_low"] < 0.915 < row["gcnr_high"]  # from a plain float64 delay-and-sum


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--lesion", "disc:0mm,20mm,1mm"], "lies off the grid"),
        (["--lesion", "mask:missing.png"], "missing.png"),
        (["-o", "scores.txt"], "ends in .csv"),
        (["--x", "0mm:1mm"], "both --x and --z"),
        (["--x", "1mm"], "its ends"),
        (EXTENT, "states its own grid"),
        (["--method", "dsa"], "Did you mean 'das'"),
        (["--json", "--csv"], "Choose one"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(cli, file, tmp_path, arguments, message):
    run = cli("score", file, *REGIONS, *arguments, "-o", tmp_path / "scores.csv")
    assert run.status == 2 and message in run.err
    assert list(tmp_path.iterdir()) == [file]


def test_a_picmus_phantom_gives_the_lesions_and_their_backgrounds(cli, tmp_path):
    with h5py.File(phantom := tmp_path / "phantom.hdf5", "w") as file:
        group = file.create_group("US/US_DATASET0000")
        group["phantom_occlusionCenterX"], group["phantom_occlusionCenterZ"] = (
            [-3e-3, 3e-3],
            [0.02] * 2,
        )
        group["phantom_occlusionDiameter"] = [2e-3, 2e-3]
    grid = ldgpu.Grid(np.linspace(-5e-3, 5e-3, 201), np.linspace(18e-3, 22e-3, 81))
    image = np.random.default_rng(0).rayleigh(size=(1, *grid.shape))
    image[0, ldgpu.Disc(3e-3, 0.02, 1e-3).mask(grid)] = 0
    ldgpu.save(tmp_path / "images.h5", ldgpu.Images({"das": image}, grid))
    regions = ["--lesion", f"cysts:{phantom}", "--background", f"around:{phantom}"]
    scores = json.loads(cli("score", tmp_path / "images.h5", *regions, "--json").out)["scores"]
    assert [(row["detectable"], row["gcnr"] == 1) for row in scores] == [
        (False, False),
        (True, True),
    ]


def test_images_and_masks_on_different_grids_are_never_scored_together(cli, file, tmp_path):
    shifted, first, second = Grid(GRID.x, GRID.z + 1e-4), tmp_path / "a.uff", tmp_path / "b.uff"
    save(first, Images({"a": frames(1)}, GRID))
    save(second, Images({"b": frames(1)}, shifted))
    with h5py.File(first, "a") as both, h5py.File(second) as other:
        other.copy("b", both)
    assert "different grids" in cli("score", first, "--name", "a", "--name", "b", *REGIONS).err
    for grid, status in ((Grid(GRID.x.astype("f4"), GRID.z.astype("f4")), 0), (shifted, 2)):
        save(mask := tmp_path / "m.h5", Images({"m": MASKS[0][None]}, grid), overwrite=True)
        run = cli("score", file, "--lesion", f"mask:{mask}", "--background", BACKGROUND)
        assert (run.status, "pixels lie on" in run.err) == (status, bool(status))
