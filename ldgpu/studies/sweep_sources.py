"""Where a sweep's frames come from, in pieces that can be sent to a worker and checkpointed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ldgpu.backends.device import Device
from ldgpu.beamforming.default_grid import Span, default_grid
from ldgpu.core import checks
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.probe import Probe
from ldgpu.core.regions import Region
from ldgpu.simulation.phantoms import LesionPhantom
from ldgpu.simulation.simulator import Simulation
from ldgpu.studies.lesion_layout import phantom_grid, phantom_regions

REALIZATIONS = 8
MOST_REALIZATIONS = 100_000

_PIECE_FRAMES = 8


@dataclass(frozen=True)
class Piece:
    """Frames that are focused together. `data` simulates or reads them when they are needed."""

    index: int
    name: str
    data: Callable[[Device], ChannelData]


class Source(ABC):
    """The frames of a sweep. The `first` data stands for all, in its probe and wavelength."""

    first: ChannelData

    @abstractmethod
    def pieces(self) -> list[Piece]:
        """All frames, in order."""

    @abstractmethod
    def labels(self) -> pd.DataFrame:
        """A row that says what each frame is."""

    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """All that the content of a piece depends on."""

    @abstractmethod
    def describe(self) -> str:
        """The same, in sentences."""

    @abstractmethod
    def default_grid(self, **spans: Span | None) -> AnyGrid:
        """A grid that covers the scene, but for the `spans` of `default_grid` that are given."""

    def default_regions(self) -> dict[str, Region]:
        """The "lesion", "background" and "speckle", where they are known."""
        return {}


class Simulated(Source):
    """A piece per realization, holding a frame per contrast."""

    def __init__(self, simulation: Simulation, contrasts_db: Any, realizations: int) -> None:
        assert isinstance(simulation.phantom, LesionPhantom)
        self.simulation, self.phantom = simulation, simulation.phantom
        self.first = simulation.lazy(device="cpu")
        given = np.ravel(self.phantom.contrast_db if contrasts_db is None else contrasts_db)
        self.contrasts = list(
            dict.fromkeys(replace(self.phantom, contrast_db=c).contrast_db for c in given)
        )
        self.count = checks.whole_number("realizations", realizations)
        if not self.contrasts or self.count > MOST_REALIZATIONS:
            raise InputError(
                f"A sweep needs a contrast, and at most {MOST_REALIZATIONS:,} realizations."
            )

    def pieces(self) -> list[Piece]:
        simulate = partial(_simulate, self.simulation, self.contrasts)
        return [
            Piece(index, f"Realization {index}", partial(simulate, index))
            for index in range(self.count)
        ]

    def labels(self) -> pd.DataFrame:
        levels, names = [range(self.count), self.contrasts], ["realization", "contrast_db"]
        return pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)

    def parameters(self) -> dict[str, Any]:
        given = {f.name: getattr(self.simulation, f.name) for f in fields(Simulation) if f.init}
        return given | {"contrasts": self.contrasts}

    def describe(self) -> str:
        run, phantom, probe = self.simulation, self.phantom, self.first.probe
        size, center = (
            ", ".join(f"{1e3 * v:g}" for v in xyz) for xyz in (phantom.size, phantom.center)
        )
        lens = (
            f"a lens at {probe.elevation_focus * 1e3:g} mm" if probe.elevation_focus else "no lens"
        )
        pulse = (
            "a given pulse" if run.pulse else f"a Gaussian pulse of {probe.bandwidth:.0%} bandwidth"
        )
        noise = "no noise" if run.snr_db is None else f"noise at an SNR of {run.snr_db:g} dB"
        return (
            f"A block of speckle of size ({size}) mm about ({center}) mm, with {phantom.density:g} "
            f"scatterers to a resolution cell, held a cylinder {2e3 * phantom.radius:g} mm across "
            f"at {', '.join(f'{c:g}' for c in self.contrasts)} dB. {self.count} realizations were "
            f"simulated with seed {run.seed}, the contrasts of one sharing their scatterers. The "
            f"probe ({repr(probe).strip('<>')}) had elements of {run.acoustics.width * 1e3:.3g} x "
            f"{run.acoustics.height * 1e3:.3g} mm in a {run.baffle} baffle, {lens} and {pulse}. It "
            f"fired {run.transmits.count(probe)} transmits ({type(run.transmits).__name__}) into "
            f"{run.sound_speed:g} m/s and {run.attenuation:g} dB/cm/MHz, with {noise}."
        )

    def default_grid(self, **spans: Span | None) -> AnyGrid:
        whole = phantom_grid(self.phantom, self.first.wavelength)
        if not any(spans.values()):
            return whole
        across = {} if spans.get("angles") else {"x": spans.get("x") or (whole.x[0], whole.x[-1])}
        spans |= across | {"z": spans.get("z") or (whole.z[0], whole.z[-1])}
        return default_grid(self.first, **spans)

    def default_regions(self) -> dict[str, Region]:
        return phantom_regions(self.phantom)


class Recorded(Source):
    """Named datasets. Each is one realization, unless its frames turn out to be independent."""

    def __init__(self, datasets: Mapping[str, ChannelData]) -> None:
        self.datasets = datasets
        self.first = next(iter(datasets.values()))
        for name, data in datasets.items():
            if abs(data.wavelength / self.first.wavelength - 1) > 0.1:
                raise InputError(
                    f"The datasets of a sweep are realizations of one experiment, but {name} has "
                    f"a wavelength of {data.wavelength * 1e3:.3g} mm and the first of "
                    f"{self.first.wavelength * 1e3:.3g} mm. Sweep them apart."
                )

    def pieces(self) -> list[Piece]:
        pieces: list[Piece] = []
        for name, data in self.datasets.items():
            for first in range(0, data.shape[0], _PIECE_FRAMES):
                part = data.select(frames=slice(first, first + _PIECE_FRAMES))
                where = f"{name}, frames {first} to {first + part.shape[0] - 1}"
                pieces.append(Piece(len(pieces), where, partial(_recorded, part)))
        return pieces

    def labels(self) -> pd.DataFrame:
        rows = [
            (index, name, frame)
            for index, (name, data) in enumerate(self.datasets.items())
            for frame in range(data.shape[0])
        ]
        return pd.DataFrame(rows, columns=["realization", "source", "frame"])

    def parameters(self) -> dict[str, Any]:
        return {"channel data": list(self.datasets.values())}

    def describe(self) -> str:
        frames = sum(data.shape[0] for data in self.datasets.values())
        notes = dict.fromkeys(note for data in self.datasets.values() for note in data.notes)
        return (
            f"The input was {frames} frames from {', '.join(self.datasets)} "
            f"({repr(self.first).strip('<>')}), at {self.first.sound_speed:g} m/s. "
            + " ".join(notes)
        ).strip()

    def default_grid(self, **spans: Span | None) -> AnyGrid:
        return default_grid(self.first, **spans)


def as_source(
    source: Any,
    probe: Probe | None = None,
    contrasts_db: Sequence[float] | None = None,
    realizations: int | None = None,
    seed: int = 0,
    simulation: Mapping[str, Any] | None = None,
) -> Source:
    """The frames that these arguments of `sweep` ask for."""
    if isinstance(source, LesionPhantom):
        known = [item.name for item in fields(Simulation) if item.init and item.name != "seed"][2:]
        options = {
            checks.one_of("simulation keyword", k, known): v for k, v in (simulation or {}).items()
        }
        run = Simulation(source, probe or Probe.preset("L12-3v"), seed=seed, **options)
        return Simulated(run, contrasts_db, REALIZATIONS if realizations is None else realizations)
    if any(value is not None for value in (probe, contrasts_db, realizations, simulation)) or seed:
        raise InputError("probe, contrasts, realizations, seed and simulation are for a phantom.")
    listed = source if isinstance(source, list | tuple) else [source]
    named = (
        source if isinstance(source, Mapping) else {f"dataset {i}": d for i, d in enumerate(listed)}
    )
    if not named or not all(isinstance(data, ChannelData) for data in named.values()):
        raise InputError("A sweep takes a LesionPhantom, or ChannelData. Read files with load.")
    return Recorded({str(name): data for name, data in named.items()})


def _simulate(
    simulation: Simulation, contrasts: list[float], index: int, device: Device
) -> ChannelData:
    return simulation.contrasts(contrasts, index, device=device)


def _recorded(data: ChannelData, device: Device) -> ChannelData:
    return data
