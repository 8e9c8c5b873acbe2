"""UFF's waves, as ldgpu's transmits.

On UFF's clock a wave crosses the origin at time zero, and the recording's clock runs `delay`
behind it. For a wave from one element ldgpu counts from the firing instead, which UFF puts at
plus or minus the element's distance from the origin over the sound speed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ldgpu.core.errors import InputError
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import (
    ON_THE_FACE,
    PlaneWaves,
    SyntheticAperture,
    Transmits,
    VirtualSources,
)
from ldgpu.io.corrections import as_element_delays, refracted
from ldgpu.io.tree import Node

PLANE, SPHERICAL = 0, 1
"""The values of a wave's wavefront."""

_DEFAULT_SPEED = 1540.0
_BOUNDARIES = (-1e-9, -ON_THE_FACE, -1e-3, -np.inf)
"""The z below which a writer may have taken a source to diverge: USTB's 0, less rounding or less
a micrometre; USTB's until 2023; and none."""

_ASSUMED_F_NUMBER = 2.0
_SAME_TIME = 1e-9
_SHAPED_WINDOWS = range(1, 7)  # boxcar to Tukey; the others are "none", "sta" and "scanline"


@dataclass(frozen=True)
class _Wave:
    """`source` is an angle for a plane wave, an element's index, or a point."""

    kind: type[Transmits]
    source: float | np.ndarray
    delay: float
    sound_speed: float
    node: Node


def members(group: Node) -> list[Node]:
    """The objects of an array of them, in order, or the one object that is stored unwrapped."""
    is_array = np.any(group.attribute("array")) or group.attribute("array") is None
    return (group.numbered(r".*_(\d+)") if is_array else []) or [group]


def read_point(point: Node) -> np.ndarray:
    """x, y and z of a uff.point."""
    azimuth, elevation = point.number("azimuth"), point.number("elevation", 0.0)
    across = np.cos(elevation)
    direction = [np.sin(azimuth) * across, np.sin(elevation), np.cos(azimuth) * across]
    return point.number("distance") * np.array(direction)


def read_sequence(
    nodes: Sequence[Node], probe: Probe, sound_speed: float
) -> tuple[Transmits, np.ndarray, tuple[str, ...]]:
    """The transmits, what to add to the recording's clock to get theirs, and notes."""
    waves = [_read_wave(node, probe) for node in nodes]
    shifts, notes = _clock_shifts(waves, probe, sound_speed)
    # A writer who set only the channel data's speed leaves USTB's default in the waves.
    speeds = [sound_speed if w.sound_speed == _DEFAULT_SPEED else w.sound_speed for w in waves]
    if any(speed != wave.sound_speed for speed, wave in zip(speeds, waves, strict=True)):
        notes += (
            f"The waves hold USTB's default sound speed. The channel data's {sound_speed:g} m/s "
            "was used for them too.",
        )
    stated = [_stated_amplitudes(wave, probe) for wave in waves]
    amplitudes = np.array([np.ones(len(probe)) if row is None else row for row in stated], float)
    is_open = all(row is None for row in stated)
    if is_open and (walking := _walking_apertures(waves, probe)) is not None:
        amplitudes = walking
        notes += (
            "The foci move along the probe, but no apertures are stated. Each beam was taken to "
            f"leave from under its focus, at f/{_ASSUMED_F_NUMBER:g}.",
        )
    elif is_open and _origins_move(waves):
        notes += ("The beams' origins move, but no apertures are stated. All elements were used.",)
    if len({wave.kind for wave in waves}) == len(set(speeds)) == 1:
        transmits = refracted(_transmits(waves, amplitudes), probe, speeds[0], sound_speed)
    else:
        parts = [_transmits([wave], row[None]) for wave, row in zip(waves, amplitudes, strict=True)]
        transmits = as_element_delays(parts, probe, speeds)
    return transmits, shifts, notes


def _read_wave(node: Node, probe: Probe) -> _Wave:
    wavefront, point = node.number("wavefront", SPHERICAL), node["source"]
    if wavefront not in (PLANE, SPHERICAL):
        raise InputError(f"{node.path} is photoacoustic or of an unknown kind, not a pulse-echo.")
    kind: type[Transmits]
    source: float | np.ndarray
    if wavefront == PLANE or np.isinf(point["distance"].values()).all():
        if abs(point.number("elevation", 0.0)) > 1e-6:
            raise InputError(f"{node.path} is steered in elevation, out of the image plane.")
        kind, source = PlaneWaves, point.number("azimuth")
    else:
        kind, source = VirtualSources, read_point(point)
        distances = np.linalg.norm(probe.positions - source, axis=1)
        if distances.min() < ON_THE_FACE + probe.pitch / 50:
            kind, source = SyntheticAperture, int(distances.argmin())
    speed = node.positive("sound_speed", _DEFAULT_SPEED)
    return _Wave(kind, source, node.number("delay", 0.0), speed, node)


def _transmits(waves: Sequence[_Wave], amplitudes: np.ndarray) -> Transmits:
    kind, sources = waves[0].kind, np.array([wave.source for wave in waves])
    if kind is SyntheticAperture:
        return SyntheticAperture(sources)
    scheme = PlaneWaves if kind is PlaneWaves else VirtualSources
    return scheme(sources, apodization=None if (amplitudes == 1).all() else amplitudes)


def _clock_shifts(
    waves: Sequence[_Wave], probe: Probe, sound_speed: float
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each wave's delay, less the time at which UFF has a single element fire.

    That time depends on which side of z = 0 the element was taken to lie, and on whose sound speed
    was used. Writers differ in both, but mean the two terms to cancel. So the convention is today's
    USTB's, unless another leaves the elements' records starting together.
    """
    shifts = np.array([wave.delay for wave in waves])
    single = [index for index, wave in enumerate(waves) if wave.kind is SyntheticAperture]
    if not single:
        return shifts, ()
    positions = probe.positions[[int(waves[index].source) for index in single]]
    distance, own_speeds = np.linalg.norm(positions, axis=1), [waves[i].sound_speed for i in single]
    candidates = [
        shifts[single] - np.where(positions[:, 2] < boundary, -distance, distance) / speed
        for boundary in _BOUNDARIES
        for speed in (np.array(own_speeds), sound_speed)
    ]
    spreads = np.ptp(candidates, axis=1)
    best = int(spreads.argmin()) if spreads[0] > 2 * spreads.min() + _SAME_TIME else 0
    shifts[single] = candidates[best]
    note = "The waves' delays fit elements at z < 0 being timed as foci, so they were read so."
    return shifts, (note,) * (best > 3)


def _origin(wave: _Wave) -> np.ndarray:
    return read_point(wave.node["origin"]) if "origin" in wave.node else np.zeros(3)


def _origins_move(waves: Sequence[_Wave]) -> bool:
    origins = [_origin(wave) for wave in waves if wave.kind is VirtualSources]
    return len(origins) > 1 and bool(np.ptp(origins, axis=0).max() > ON_THE_FACE)


def _walking_apertures(waves: Sequence[_Wave], probe: Probe) -> np.ndarray | None:
    """Which elements fire, if foci at one height above the face sweep over half of the probe."""
    if len(waves) < 8 or any(wave.kind is not VirtualSources for wave in waves):
        return None
    offsets = np.array([wave.source for wave in waves])[:, None] - probe.positions
    distances = np.linalg.norm(offsets, axis=2)
    nearest, heights = distances.argmin(axis=1), distances.min(axis=1)
    in_front = (offsets[np.arange(len(waves)), nearest, 2] > 0).all()
    if not in_front or np.ptp(nearest) < len(probe) / 2 or np.ptp(heights) > probe.pitch:
        return None
    along = np.abs(np.arange(len(probe)) - nearest[:, None]) * probe.pitch
    return (2 * _ASSUMED_F_NUMBER * along <= heights[:, None]).astype(float)


def _stated_amplitudes(wave: _Wave, probe: Probe) -> np.ndarray | None:
    """The elements' firing strengths: as listed, or else as a focused wave's f-number implies."""
    if wave.kind is SyntheticAperture or not (settings := wave.node.get("apodization")):
        return None
    if "apodization_vector" in settings and settings["apodization_vector"].values().size:
        if len(listed := settings.vector("apodization_vector")) != len(probe):
            raise InputError(f"{settings.path} lists {len(listed)} of {len(probe)} elements.")
        return listed
    if wave.kind is VirtualSources and settings.number("window", 0) in _SHAPED_WINDOWS:
        return _within_f_number(wave, settings, probe)
    return None


def _within_f_number(wave: _Wave, settings: Node, probe: Probe) -> np.ndarray | None:
    """Which elements fire, unless the file leaves that open."""
    f_number = settings.vector("f_number")[0] if "f_number" in settings else 1.0
    origin = _origin(wave)
    offsets = np.asarray(wave.source) - probe.positions
    nearest = int(np.linalg.norm(offsets, axis=1).argmin())
    if not origin.any():  # USTB's default. A beam along an element's normal starts from there.
        if nearest in (0, len(probe) - 1) and abs(offsets[nearest, 0]) > probe.pitch:
            return None
        origin = probe.positions[nearest]
    width = np.linalg.norm(wave.source - origin)
    fires = 2 * f_number * np.linalg.norm(probe.positions - origin, axis=1) <= width
    return fires if offsets[nearest, 2] > 0 and fires.sum() > 2 else None
