"""The standard inputs, and the images that they must give."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import ldgpu
from benchmarks.comparison import Entry, relative_error
from ldgpu.beamforming.options import Focusing
from ldgpu.core.arrays import to_host
from ldgpu.workflows.bench import standard_data, standard_grid
from ldgpu.workflows.measuring import count_points
from tests import oracle

PLANE_WAVES = ldgpu.PlaneWaves(np.radians(np.linspace(-5, 5, 11)))
PEER_TOLERANCE = 0.15  # they interpolate linearly, which errs by up to 4% on IQ and 10% on RF


@dataclass(frozen=True, eq=False)
class Workload:
    """Whole-aperture imaging of the standard scatterers, with data as IQ and as RF."""

    frames: int = 1
    transmits: object = None
    pixels: int = 208
    elements: int = 128

    @cached_property
    def grid(self):
        return standard_grid(self.pixels)

    @cached_property
    def iq(self):
        return standard_data(self.frames, elements=self.elements, transmits=self.transmits)

    @cached_property
    def rf(self):
        return standard_data(
            self.frames, elements=self.elements, transmits=self.transmits, iq=False
        )

    @cached_property
    def points(self):
        return count_points(self.iq, self.grid, Focusing(f_number=0))

    @cached_property
    def _checked(self):
        """A few pixels, and their complex sum by the float64 oracle with sinc interpolation."""
        some = slice(self.pixels // 8, None, max(self.pixels // 5, 1))
        grid = ldgpu.Grid(self.grid.x[some], self.grid.z[some])
        aperture, _ = oracle.focus(self.iq.select(frames=0), grid, 0, oracle.sinc_interpolation)
        return some, aperture[0].sum(axis=-1)

    def error(self, images, part=np.abs):
        """Of the last frame of (frame, z, x) DAS images."""
        some, expected = self._checked
        return relative_error(to_host(images[-1])[some, some], part(expected))

    def ours(self, methods, device="cpu", data=None, **options):
        data = data or self.iq
        return Entry(
            lambda: (
                lambda: ldgpu.beamform(
                    data, self.grid, methods, f_number=0, device=device, **options
                )
            ),
            lambda images: self.error(images["das"]),
            tolerance=0.01,
            repeats=9,
        )

    def on_device(self, xp):
        return replace(self.iq, samples=xp.asarray(self.iq.samples))


def scoring_workload(images=4096):
    """Rayleigh images with two regions of 3,000 pixels, 6 dB apart; and the error of scores."""
    values = np.random.default_rng(0).rayleigh(size=(images, 60, 100)).astype(np.float32)
    lesion = np.broadcast_to(np.arange(100) < 50, (60, 100)).copy()
    values[:, lesion] *= 10 ** (-6 / 20)
    ratio = 10**-0.6
    truth = ratio ** (ratio / (1 - ratio)) - ratio ** (1 / (1 - ratio))
    return (values, lesion, ~lesion), lambda scores: abs(to_host(scores).mean() - truth)
