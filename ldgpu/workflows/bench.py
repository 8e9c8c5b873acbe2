"""How fast this machine beamforms: a standard workload, or the user's file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ldgpu.backends.selection import use_device
from ldgpu.beamforming.beamformer import beamform
from ldgpu.beamforming.default_grid import is_steered
from ldgpu.beamforming.methods.catalogue import FIVE
from ldgpu.beamforming.options import Focusing
from ldgpu.core import checks
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import DeviceError, InputError
from ldgpu.core.grid import AnyGrid, Grid
from ldgpu.core.probe import Probe
from ldgpu.core.progress import Progress, silent
from ldgpu.core.transmits import SyntheticAperture, Transmits
from ldgpu.core.version import VERSION
from ldgpu.simulation.phantoms import Scatterers
from ldgpu.simulation.simulator import simulate
from ldgpu.workflows.grids import GridRequest
from ldgpu.workflows.loading import load
from ldgpu.workflows.measuring import FLOPS_PER_POINT, count_points, measure, peak_flops

STANDARD_FRAMES = (1, 8)

_AGREEMENT = 0.02  # relative L2: twice the error that the default interpolation is allowed


def standard_grid(pixels: int = 208) -> Grid:
    """10 x 10 mm about a depth of 20 mm."""
    return Grid(np.linspace(-5e-3, 5e-3, pixels), np.linspace(15e-3, 25e-3, pixels))


def standard_data(
    frames: int = 1, *, elements: int = 128, transmits: Transmits | None = None, iq: bool = True
) -> ChannelData:
    """Echoes of 2,000 scatterers on that grid, at 8 MHz and 60% bandwidth, from 18 to 42 us.

    The pitch is 0.2 mm. IQ has two samples a period and RF four. The frames are copies.
    """
    random = np.random.default_rng(0)
    places = random.uniform([-5e-3, 0, 15e-3], [5e-3, 0, 25e-3], (2000, 3))
    rate = 16e6 if iq else 32e6
    data = simulate(
        Scatterers(places, random.standard_normal(len(places))),
        Probe.linear(elements, 0.2e-3, 8e6, bandwidth=0.6),
        transmits or SyntheticAperture(),
        signal="iq" if iq else "rf",
        sampling_frequency=rate,
        start_time=18e-6,
        samples=round(24e-6 * rate),
    )
    return replace(data, samples=data.samples.repeat(frames, axis=0))


def bench(
    path: Path | None = None,
    *,
    reading: Mapping[str, Any],
    grid: GridRequest,
    methods: Sequence[str] | None,
    focusing: Mapping[str, float],
    repeats: int,
    device: str,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Time a file's first frames, or the standard data, by `methods` or by DAS and all five."""
    if path:
        data = load(path, **reading)
        data = data if "frames" in reading else data.select(frames=slice(STANDARD_FRAMES[-1]))
        datasets = [replace(data, samples=data.samples[:])]
    elif reading:
        raise InputError("The options for reading need a file.")
    else:
        progress("Simulating", 0, 1)
        data, focusing = standard_data(STANDARD_FRAMES[-1]), {"f_number": 0, **focusing}
        datasets = [data.select(frames=slice(count)) for count in STANDARD_FRAMES]
        progress("Simulating", 1, 1)
    pixels = grid.for_data(data) if path or grid != GridRequest() else standard_grid()
    method_sets = [methods] if methods else [FIVE[:1], FIVE]
    return time_beamforming(
        datasets,
        pixels,
        method_sets,
        Focusing(**focusing),
        repeats=repeats,
        device=device,
        progress=progress,
    )


def time_beamforming(
    datasets: Sequence[ChannelData],
    grid: AnyGrid,
    method_sets: Sequence[Sequence[str]],
    focusing: Focusing,
    *,
    repeats: int = 5,
    device: str = "auto",
    progress: Progress = silent,
) -> dict[str, Any]:
    """Time whole `beamform` calls on each dataset with each set of methods, as JSON values.

    A run is "folded" where reciprocal traces were added first, which halves its arithmetic. Its
    rate still counts every point, and its share of the machine's limit counts half of them.
    """
    repeats = checks.whole_number("repeats", repeats)
    rows: list[dict[str, Any]] = []
    focusing = focusing.settled(steers=is_steered(datasets[0], grid))
    with use_device(device) as chosen:
        flops = peak_flops(chosen)
        for data in datasets:
            check_image(data, grid, focusing, device)
            points = count_points(data, grid, focusing)
            for methods in method_sets:
                progress("Timing", len(rows), len(datasets) * len(method_sets))

                def call(data: ChannelData = data, methods: Sequence[str] = methods) -> Any:
                    return beamform(data, grid, methods, **asdict(focusing), device=chosen)

                folded, timing = call().settings["folded"], measure(call, chosen, repeats)
                rate = points / timing.seconds
                share = rate * FLOPS_PER_POINT / flops / (2 if folded else 1)
                row = {"methods": list(methods), "frames": data.shape[0], "points": points}
                rates = {"points_per_second": rate, "folded": folded, "share_of_limit": share}
                rows.append(row | asdict(timing) | rates)
        progress("Timing", len(rows), len(rows))
        machine = {"ldgpu_version": VERSION, "device": chosen.name, "peak_flops": flops}
    return machine | {
        "data": repr(datasets[0]),
        "grid": repr(grid),
        **asdict(focusing),
        "runs": rows,
    }


def check_image(data: ChannelData, grid: AnyGrid, focusing: Focusing, device: str) -> None:
    """Refuse to time a device whose first image differs from a finer one made on the CPU."""
    frame, finer = data.select(frames=0), replace(focusing, oversampling=2 * focusing.oversampling)
    image = beamform(frame, grid, **asdict(focusing), device=device)["das"].astype(np.float64)
    expected = beamform(frame, grid, **asdict(finer), device="cpu")["das"].astype(np.float64)
    error, allowed = np.linalg.norm(image - expected), _AGREEMENT * np.linalg.norm(expected)
    if not error <= allowed * max(Focusing.oversampling / focusing.oversampling, 1) ** 2:
        raise DeviceError(
            "The image is wrong, so its speed would mean nothing. Please report this."
        )
