"""What a sweep measures on each batch of frames. This is the part that runs on a worker."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.beamforming.beamformer import Job
from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.options import Focusing
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.images import Images
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.independence import speckle_prints
from ldgpu.scoring.lesions import Lesion
from ldgpu.scoring.lowpass import lowpass
from ldgpu.studies.equal_resolution import Reference
from ldgpu.studies.sweep_sources import Piece

REFERENCE = "das"

CURVE_COLUMNS = ("gcnr", "axial_fwhm_m", "lateral_fwhm_m")
VERDICT_COLUMNS = (
    "advantage",
    "matched_das_gcnr",
    "coarse_share",
    "axial_rank_fwhm_m",
    "lateral_rank_fwhm_m",
    "axial_sigma_m",
    "lateral_sigma_m",
)


@dataclass(frozen=True, eq=False)
class Plan:
    """Methods and filters, and the regions in which their images are scored.

    Attributes:
        methods: By label. `REFERENCE` is among them.
        lowpass: For each label, the Gaussians' standard deviations in wavelengths, from 0 up.
        wavelength: In metres.
        kept: How many pieces, from the first, also return their unfiltered images.
    """

    methods: Mapping[str, Beamformer]
    lowpass: Mapping[str, tuple[float, ...]]
    wavelength: float
    lesion: Lesion
    focusing: Focusing
    bins: int
    device: str
    kept: int

    @property
    def variants(self) -> list[tuple[str, float]]:
        """Each label with each of its widths."""
        return [(label, width) for label, widths in self.lowpass.items() for width in widths]

    def run(self, piece: Piece) -> dict[str, np.ndarray]:
        """Focus a piece once and `measure` it. Only the results leave the device."""
        with use_device(self.device) as device, _naming(piece.name):
            job = Job(piece.data(device), self.lesion.grid, self.methods, self.focusing, device)
            batches = []
            for images in job.batches():
                batches.append(self.measure(images, device))
                if piece.index < self.kept:
                    batches[-1]["images"] = np.stack(list(map(to_host, images.values())), axis=1)
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def measure(self, images: Images, device: Device) -> dict[str, np.ndarray]:
        """The "curves" (frame, variant, column), the "verdicts" (frame, method, column), each
        frame's speckle "prints", and "notes" that explain any NaN.
        """
        notes: set[str] = set()
        # In turn: these are many small steps, which threads would only slow by taking the GIL.
        curves = [self._curve(images, device, notes, variant) for variant in self.variants]
        frames = [
            dict(zip(images, each, strict=True)) for each in zip(*images.values(), strict=True)
        ]
        lag = 1.5 * self.wavelength / self.lesion.speckle.spacing[1]
        return {
            "curves": np.stack(curves, axis=1),
            "verdicts": np.stack([self._verdicts(device, notes, frame) for frame in frames]),
            "prints": speckle_prints(device, images[REFERENCE], self.lesion.speckle, lag),
            "notes": np.array(sorted(notes), str),
        }

    def filtered(self, images: Array, width: float, device: str | Device) -> Array:
        """Images after a low-pass of `width` wavelengths."""
        sigma = width * self.wavelength
        return lowpass(images, self.lesion.grid, sigma, device=device) if width else images

    def gcnr(self, images: Array, device: str | Device) -> Any:
        """The lesion's gCNR in each image, on the host."""
        return to_host(gcnr(images, *self.lesion.masks, bins=self.bins, device=device))

    def _curve(
        self, images: Images, device: Device, notes: set[str], variant: tuple[str, float]
    ) -> np.ndarray:
        label, width = variant
        rows = np.full((len(images[label]), len(CURVE_COLUMNS)), np.nan)
        if not width:
            with _naming(label):
                rows[:, 0] = self.gcnr(images[label], device)
        # Unless even plain DAS cannot be measured, the sweep goes on with blanks.
        name = f"{label} at a low-pass of {width:.2g}" if width else label
        with _naming(label) if variant == (REFERENCE, 0) else noting(notes, f"{name} has blanks."):
            frames = self.filtered(images[label], width, device)
            if width:
                rows[:, 0] = self.gcnr(frames, device)
            widths = self.lesion.speckle.fwhm(frames, device=device)
            rows[:, 1:] = np.column_stack(list(map(to_host, widths)))
        return rows

    def _verdicts(self, device: Device, notes: set[str], frame: dict[str, Array]) -> np.ndarray:
        region = self.lesion.speckle
        with _naming(REFERENCE):
            reference = Reference(frame[REFERENCE], region, device)
        rows = np.full((len(frame), len(VERDICT_COLUMNS)), np.nan)
        for row, (label, image) in zip(rows, frame.items(), strict=True):
            with noting(notes, f"{label} has no verdict."):
                measured = reference.measured if label == REFERENCE else reference.measure(image)
                matched = reference.match(measured)
                pair = device.xp.stack([matched.method.image, matched.das.image])
                (own, das), widths = self.gcnr(pair, device), measured.widths * region.spacing
                row[:] = own - das, das, matched.coarse_share(device), *widths, *matched.sigmas
        return rows


@contextmanager
def noting(notes: set[str], consequence: str) -> Iterator[None]:
    """Go on without what could not be measured, and keep the reason."""
    try:
        yield
    except InputError as error:
        notes.add(f"{consequence} {error}")


@contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error}") from error
