import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid, SectorGrid
from ldgpu.core.regions import (
    Clipped,
    Disc,
    Ellipse,
    Mask,
    Outside,
    Polygon,
    Rectangle,
    Ring,
    parse_region,
)

GRID = Grid(x=np.linspace(-5e-3, 5e-3, 201), z=np.linspace(15e-3, 25e-3, 201))
SECTOR = SectorGrid(np.linspace(-0.3, 0.3, 301), np.linspace(25e-3, 35e-3, 201), (0, -10e-3))
SQUARE_MILLIMETRES = {
    "disc:0mm,20mm,2mm": 4 * np.pi,
    "ring:0mm,20mm,2mm,3mm": 5 * np.pi,
    "rectangle:1mm,20mm,4mm,2mm,30deg": 8,
    "ellipse:0mm,21mm,6mm,2mm": 3 * np.pi,
    "polygon:-3mm,17mm,3.1mm,17.2mm,0mm,23mm": 18,
}


@pytest.mark.parametrize(("text", "area"), SQUARE_MILLIMETRES.items())
def test_masks_cover_the_area_of_their_shape_on_both_kinds_of_grid(text, area):
    region = parse_region(text)
    assert str(region) == text
    assert region.mask(GRID).sum() * 0.05**2 == pytest.approx(area, rel=0.01)
    cells = SECTOR.ranges[:, None] * 1e3 * 0.002 * 0.05
    assert (region.mask(SECTOR) * cells).sum() == pytest.approx(area, rel=0.01)


def test_text_is_read_as_people_type_it():
    assert parse_region(" Disc: 0, 2 cm, 1000um") == Disc(x=0, z=20e-3, radius=1e-3)


def test_a_positive_angle_turns_the_width_towards_greater_depth():
    turned = Ellipse(0, 0, 4, 1, angle=np.pi / 4)
    assert turned.contains(np.array([1, 1]), np.array([1, -1])).tolist() == [True, False]


def test_a_ring_and_its_inner_disc_tile_the_outer_disc():
    ring, disc = Ring(0, 20e-3, 1e-3, 2e-3).mask(GRID), Disc(0, 20e-3, 1e-3).mask(GRID)
    assert (ring.astype(int) + disc == Disc(0, 20e-3, 2e-3).mask(GRID)).all()
    assert (disc == disc[::-1, ::-1]).all()


def test_a_polygon_holds_its_edges_as_a_rectangle_does():
    polygon = Polygon([(-1e-3, 19e-3), (1e-3, 19e-3), (1e-3, 21e-3), (-1e-3, 21e-3)])
    assert (polygon.mask(GRID) == Rectangle(0, 20e-3, 2e-3, 2e-3).mask(GRID)).all()
    assert polygon.mask(GRID).sum() == 41 * 41


@given(st.integers(0, 1000), st.integers(3, 9))
def test_polygons_agree_with_matplotlib(seed, corners):
    rng = np.random.default_rng(seed)
    vertices, points = rng.random((corners, 2)), rng.random((200, 2))
    assert (Polygon(vertices).contains(*points.T) == Path(vertices).contains_points(points)).all()


def test_a_region_may_fill_the_grid():
    assert Rectangle(0, 20e-3, 10e-3, 10e-3).mask(GRID).all()


def test_rings_and_regions_that_ask_for_it_are_clipped():
    outside = Outside(Disc(0, 20e-3, 6e-3)).mask(GRID)
    assert (Ring(0, 20e-3, 6e-3, 9e-3).mask(GRID) == outside).all()
    assert (Clipped(Disc(0, 20e-3, 6e-3)).mask(GRID) == ~outside).all()
    assert (Mask(outside.astype(np.uint8) * 255).mask(GRID) == outside).all()


@pytest.mark.parametrize("grid", [GRID, SECTOR])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("disc:0mm,40mm,1mm", "lies off the grid"),
        ("ring:0mm,20mm,20mm,30mm", "lies off the grid"),
        ("disc:0m,20m,1m", "in metres"),
        ("disc:0mm,24mm,2mm", "partly off the grid.*clipped:disc:0mm,24mm,2mm"),
        ("rectangle:0mm,20mm,30mm,1mm", "partly off the grid"),
        ("disc:0.025mm,20.025mm,1um", "too small to hold a pixel"),
        ("outside:disc:0mm,20mm,30mm", "covers the grid"),
        ("disk:0mm,20mm,1mm", "Did you mean 'disc'"),
        ("disc:0mm,20mm", "disc:X,Z,RADIUS"),
        ("disc:0,20,1", "unit"),
        ("disc:0mm,20mm,-1mm", "radius must be positive"),
        ("ring:0mm,20mm,2mm,1mm", "inner radius"),
        ("polygon:0mm,20mm,1mm,21mm", "three or more"),
    ],
)
def test_a_bad_region_names_its_cause(grid, text, message):
    with pytest.raises(InputError, match=message):
        parse_region(text).mask(grid)
