"""What a sweep measures on each batch of frames. This is the part that runs on a worker."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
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
from ldgpu.scoring.lesions import Lesion
from ldgpu.scoring.lowpass import lowpass
from ldgpu.scoring.resolution import UnmeasurableSpeckle
from ldgpu.studies.equal_resolution import Reference
from ldgpu.studies.sweep_sources import Piece

REFERENCE = "das"

CURVE_COLUMNS = ("gcnr", "axial_fwhm_m", "lateral_fwhm_m")
VERDICT_COLUMNS = (
    "advantage",
    "matched_das_gcnr",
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
        with use_device(self.device) as device:
            job = Job(piece.data(device), self.lesion.grid, self.methods, self.focusing, device)
            batches = []
            for images in job.batches():
                batches.append(self.measure(images, device))
                if piece.index < self.kept:
                    batches[-1]["images"] = np.stack(list(map(to_host, images.values())), axis=1)
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def measure(self, images: Images, device: Device) -> dict[str, np.ndarray]:
        """The "curves" (frame, variant, column) and the "verdicts" (frame, method, column)."""
        curves = device.map(partial(self._curve, images, device), self.variants)
        frames = [
            {label: images[label][index] for label in images} for index in range(len(curves[0]))
        ]
        verdicts = device.map(partial(self._verdicts, device), frames)
        return {"curves": np.stack(curves, axis=1), "verdicts": np.stack(verdicts)}

    def filtered(self, images: Array, width: float, device: str | Device) -> Array:
        """Images after a low-pass of `width` wavelengths."""
        sigma = width * self.wavelength
        return lowpass(images, self.lesion.grid, sigma, device=device) if width else images

    def gcnr(self, images: Array, device: str | Device) -> Any:
        """The lesion's gCNR in each image, on the host."""
        return to_host(gcnr(images, *self.lesion.masks, bins=self.bins, device=device))

    def _curve(self, images: Images, device: Device, variant: tuple[str, float]) -> np.ndarray:
        label, width = variant
        rows = np.full((len(images[label]), len(CURVE_COLUMNS)), np.nan)
        with _naming(label):
            frames = self.filtered(images[label], width, device)
            rows[:, 0] = self.gcnr(frames, device)
            # Unless even plain DAS cannot be measured, the sweep goes on with blanks.
            with nullcontext() if variant == (REFERENCE, 0) else suppress(UnmeasurableSpeckle):
                widths = self.lesion.speckle.fwhm(frames, device=device)
                rows[:, 1:] = np.column_stack(list(map(to_host, widths)))
        return rows

    def _verdicts(self, device: Device, frame: dict[str, Array]) -> np.ndarray:
        reference = Reference(frame[REFERENCE], self.lesion.speckle, device)
        rows = np.full((len(frame), len(VERDICT_COLUMNS)), np.nan)
        for row, (label, image) in zip(rows, frame.items(), strict=True):
            with _naming(label), suppress(UnmeasurableSpeckle):
                widths = reference.widths if label == REFERENCE else reference.widths_of(image)
                matched = reference.match(image, widths)
                own, das = self.gcnr(device.xp.stack([matched.method, matched.das]), device)
                row[:] = own - das, das, *widths, *matched.sigmas
        return rows


@contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot score {what}. {error}") from error
