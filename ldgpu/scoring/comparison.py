"""All methods on one lesion: the columns of the table of scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress
from ldgpu.scoring.autoinformation import autoinformation_width
from ldgpu.scoring.distances import ON_VALUES, distances
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.histograms import Bins
from ldgpu.scoring.independence import look_independent, speckle_prints
from ldgpu.scoring.lesions import Lesion
from ldgpu.scoring.matching import match_histogram
from ldgpu.scoring.resolution import AXES, UnmeasurableSpeckle
from ldgpu.scoring.sampling import Interval, SamplingModel, sampling_model
from ldgpu.scoring.uncertainty import (
    difference_interval,
    gcnr_interval,
    mean_interval,
    score_correlation,
)

Columns = dict[str, Any]
_CLASSICAL = ("contrast_db", "cnr", "snr")


@dataclass(frozen=True, eq=False)
class Options:
    """The choices of `ldgpu.score`, which describes them."""

    reference: str
    further: tuple[str, ...]
    match: str
    independent: bool | None
    per_frame: bool
    bins: Any
    binning: str
    seed: int


class Comparison:
    """The methods' gCNR on one lesion, and how it scatters. `notes` explain any blank column."""

    def __init__(
        self, images: Images, lesion: Lesion, options: Options, device: Device, progress: Progress
    ) -> None:
        self.images, self.lesion, self.options, self.device = images, lesion, options, device
        self.bins = Bins.choose(options.bins, options.binning, lesion.pair)
        if self.bins.count > max(pixels := len(lesion.pair.pixels), 256):
            raise InputError(f"{self.bins.count:,} bins are too many for {pixels:,} pixels.")
        self.binning = {"bins": options.bins, "binning": options.binning}
        self.notes = [
            f"The region {region} lies partly off the grid. The part on the grid was used."
            for region in lesion.regions.values()
            if region.is_clipped(images.grid)
        ]
        self.scores = {name: self._gcnr(name) for name in images}
        self.models: dict[str, SamplingModel] = {}
        for done, name in enumerate(images):
            progress(f"Scoring lesion {lesion.name}", done, len(images))
            self._fit_model(name)
        progress(f"Scoring lesion {lesion.name}", len(images), len(images))
        self.independent = not options.per_frame and self._frames_are_independent()

    def columns(self, name: str) -> Columns:
        """One method's row, or its rows if there is one per frame."""
        scores, model = self.scores[name], self.models.get(name)
        interval, difference = self._interval(name), self._difference(name)
        rows = np.size(interval.estimate)
        frames = {"frame": np.arange(rows)} if self.options.per_frame else {"frames": len(scores)}
        measured = self._widths(name) | self._distances(name)
        return {
            "lesion": self.lesion.name,
            "method": [name] * rows,
            **frames,
            "realizations": len(scores) if self.independent else 1,
            **dict(zip(("gcnr", "gcnr_low", "gcnr_high"), interval, strict=True)),
            "floor": model.floor if model else np.nan,
            "floor_mean": model.floor_mean if model else np.nan,
            "detectable": interval.estimate > model.floor if model else None,
            **dict(
                zip(("difference", "difference_low", "difference_high"), difference, strict=True)
            ),
            **{column: self._summary(values) for column, values in measured.items()},
            "lesion_pixels": self.lesion.pair.sizes[0],
            "background_pixels": self.lesion.pair.sizes[1],
            "bins": self.bins.count,
        }

    def _gcnr(self, name: str) -> np.ndarray:
        try:
            frames = self.images[name]
            return to_host(gcnr(frames, *self.lesion.masks, **self.binning, device=self.device))
        except InputError as error:
            raise InputError(
                f"Cannot score {name} on lesion {self.lesion.name}. {error}"
            ) from error

    def _fit_model(self, name: str) -> None:
        try:
            self.models[name] = sampling_model(
                self.images[name],
                self.images.grid,
                *self.lesion.masks,
                speckle=self.lesion.speckle.mask,
                seed=self.options.seed,
                **self.binning,
            )
        except UnmeasurableSpeckle as error:
            self.notes.append(f"{name} has no floor and no single-image interval. {error}")

    def _frames_are_independent(self) -> bool:
        """All methods share the frames. The one whose gCNR is freest to scatter speaks for them."""
        if len(self.scores[self.options.reference]) < 2:
            return False
        if self.options.independent is not None or not self.models:
            return bool(self.options.independent)
        name = min(self.models, key=lambda name: abs(self.scores[name].mean() - 0.5))
        try:
            speckle, model = self.lesion.speckle, self.models[name]
            prints = speckle_prints(self.device, self.images[name], speckle, model.fwhm[1])
            return look_independent(prints, speckle, self.scores[name], model)
        except UnmeasurableSpeckle:  # a blank frame
            return False

    def _summary(self, values: Array) -> Any:
        return to_host(values) if self.options.per_frame else np.mean(to_host(values))

    def _interval(self, name: str) -> Interval:
        scores, model = self.scores[name], self.models.get(name)
        if model and self.options.per_frame:
            return model.interval(scores)
        if model:
            return gcnr_interval(scores, model, independent=self.independent)
        if self.independent:
            return Interval(
                *np.clip(mean_interval(scores, least=self.lesion.pair.granularity), 0, 1)
            )
        return Interval(self._summary(scores), np.nan, np.nan)

    def _difference(self, name: str) -> Interval:
        """This method's gCNR minus the reference's."""
        reference, least = self.options.reference, self.lesion.pair.granularity
        if name == reference:
            return Interval(np.nan, np.nan, np.nan)
        if self.independent:
            return mean_interval(self.scores[name] - self.scores[reference], least=least)
        correlation = 0.0
        if name in self.models and reference in self.models:
            fwhm = np.maximum(self.models[name].fwhm, self.models[reference].fwhm)
            both = self.images[name], self.images[reference]
            correlation = score_correlation(*both, *self.lesion.masks, fwhm)
        intervals = self._interval(name), self._interval(reference)
        return difference_interval(*intervals, correlation, least=least)

    def _widths(self, name: str) -> Columns:
        frames, speckle, device = self.images[name], self.lesion.speckle, self.device
        measures: dict[str, Callable[[], Any]] = {
            "fwhm": lambda: speckle.fwhm(frames, device=device),
            "rank_fwhm": lambda: speckle.fwhm(frames, ranks=True, device=device),
        }
        if "autoinformation" in self.options.further:
            measures["autoinformation"] = lambda: autoinformation_width(
                frames, speckle.grid, speckle.mask, device=device
            )
        columns: Columns = {}
        for kind, measure in measures.items():
            try:
                widths = measure()
            except InputError as error:
                widths = np.nan, np.nan
                if name in self.models:
                    self.notes.append(f"{name} has no {kind} width. {error}")
            columns |= {f"{a}_{kind}_m": width for a, width in zip(AXES, widths, strict=True)}
        return columns

    def _distances(self, name: str) -> Columns:
        further = [each for each in self.options.further if each != "autoinformation"]
        on_values = [each for each in ON_VALUES if each in _CLASSICAL or each in further]
        on_ranks = [each for each in further if each not in ON_VALUES]
        masks, device = self.lesion.masks, self.device
        try:
            columns = distances(self._on_common_scale(name), *masks, on_values, device=device)
        except InputError as error:
            columns = dict.fromkeys(on_values, np.nan)
            self.notes.append(f"{name} has no contrast, CNR or SNR. {error}")
        if on_ranks:
            columns |= distances(self.images[name], *masks, on_ranks, **self.binning, device=device)
        return columns

    def _on_common_scale(self, name: str) -> Array:
        frames, reference = self.images[name], self.images[self.options.reference]
        if name == self.options.reference or self.options.match == "none":
            return frames
        region = self.lesion.masks[1]
        if self.options.match == "image":  # but for what lies outside a scan-converted sector
            region = to_host(~np.isnan(frames).any(axis=0)) & to_host(np.isfinite(reference).all(0))
        return match_histogram(frames, reference, region=region, device=self.device)
