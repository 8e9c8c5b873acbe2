"""Channel data written by zea, in its current layout (tracks) and its older one (events)."""

from dataclasses import dataclass, replace

import numpy as np

from ldgpu.core import checks
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.transmits import ElementDelays
from ldgpu.io.frames import arranged, element_indices, scattered
from ldgpu.io.probes import as_rows, probe_at
from ldgpu.io.signals import envelope_peak
from ldgpu.io.tree import Node

_AXES = ("frame", "transmit", "time", "element", "iq")
_WAVEFORM_RATE = 250e6


@dataclass(frozen=True)
class Track:
    """One acquisition: the group with its data and its scan, and the file's root."""

    group: Node
    root: Node


def find_channel_data(root: Node) -> dict[str, Track]:
    """The tracks, or the events, that hold raw data."""
    tracks = root["tracks"].numbered(r"track_(\d+)") if "tracks" in root else []
    groups = [*tracks, *root.numbered(r"event_(\d+)"), root]
    return {
        group.path.rpartition("/")[2] or "data": Track(group, root)
        for group in groups
        if "data/raw_data" in group and ("scan" in group or "scan" in root)
    }


def read_channel_data(track: Track) -> ChannelData:
    """One track, with its frames left on the disk."""
    scan = track.group.get("scan") or track.root["scan"]
    samples = arranged(track.group["data/raw_data"].array(), _AXES)
    geometry = track.root.get("probe/probe_geometry") or scan["probe_geometry"]
    probe = probe_at(as_rows(geometry.path, geometry.values(), 3))
    if listed := scan.get("rx_aperture_indices"):
        samples = scattered(samples, listed.values(), len(probe), listed.path)
    is_iq, count = samples.dtype.kind == "c", samples.shape[1]
    transmitted, carrier, received = _frequencies(scan, is_iq)
    lags, notes = _pulse_lags(track, scan, _per_transmit(scan, "center_frequency", count))
    if received != transmitted:
        notes.append(f"Echoes are taken at the demodulation frequency, {received / 1e6:g} MHz.")
    if "sound_speed" not in scan:
        notes.append("No sound speed is stated. 1540 m/s is assumed; --sound-speed overrides it.")
    apodization = scan["tx_apodizations"].values() if "tx_apodizations" in scan else None
    delays = checks.finite_array("t0_delays", scan["t0_delays"].values())
    data = ChannelData(
        samples,
        replace(probe, center_frequency=received),
        ElementDelays(delays, apodization=apodization),
        sampling_frequency=scan.positive("sampling_frequency"),
        sound_speed=scan.positive("sound_speed", 1540.0),
        demodulation_frequency=carrier if is_iq else None,
    )
    # zea mixes IQ down on a clock that starts at each transmit's first sample.
    data = data.delayed(lags - _per_transmit(scan, "initial_times", count))
    return replace(data, notes=(*notes, *_lens_note(track.root, data.sound_speed)))


def _per_transmit(scan: Node, name: str, count: int) -> np.ndarray:
    if len(values := scan.vector(name)) not in (1, count):
        raise InputError(f"{name} has {len(values)} values, but there are {count} transmits.")
    return np.broadcast_to(values, count)


def _frequencies(scan: Node, is_iq: bool) -> tuple[float, float, float]:
    """Those of the pulse, of the mixing, and of the echoes, which differs for harmonic imaging."""
    pulses = scan.vector("center_frequency")
    checks.positive("center_frequency", pulses.min())
    carriers = scan.vector("demodulation_frequency") if "demodulation_frequency" in scan else pulses
    carrier = checks.non_negative("demodulation_frequency", np.median(carriers))
    if np.ptp(carriers) > (1e-6 if is_iq else 0.3) * carrier:
        raise InputError(
            "Its transmits have different frequencies, and cannot be summed into one image. "
            "Save those of each frequency as a track of their own."
        )
    transmitted = float(np.median(pulses))
    return transmitted, carrier, carrier if carrier > 1.4 * transmitted else transmitted


def _pulse_lags(track: Track, scan: Node, frequencies: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Seconds from each firing to the peak of its pulse, which zea does not store."""
    if node := scan.get("waveforms_two_way"):
        listed = [waveform.values().ravel() for waveform in node.numbered(r".*_(\d+)")]
        waveforms = listed or list(np.atleast_2d(node.values()))
        if len(waveforms) > len(frequencies) and "tx_waveform_indices" not in scan:
            raise InputError(f"{node.path} has more waveforms than there are transmits.")
        peaks = np.array([envelope_peak(checks.finite_vector(node.path, w)) for w in waveforms])
        if "tx_waveform_indices" in scan:
            indices = _per_transmit(scan, "tx_waveform_indices", len(frequencies))
            peaks = peaks[element_indices("tx_waveform_indices", indices, len(peaks))]
        if len(peaks) not in (1, len(frequencies)):
            raise InputError(f"{node.path} has {len(peaks)} waveforms, not one for each transmit.")
        return peaks / _WAVEFORM_RATE, []
    version = track.root.text("zea_version")
    if track.group.path.startswith("tracks/") or (version and not version.startswith("0.0.")):
        return 1 / frequencies, ["No waveform is stored. As in zea, the pulse lags by one period."]
    return 0 * frequencies, ["No waveform is stored. As in zea 0.0.4, the pulse has no lag."]


def _lens_note(root: Node, sound_speed: float) -> list[str]:
    thickness, speed = (root.stated(f"probe/lens_{name}") for name in ("thickness", "sound_speed"))
    if not (thickness and speed):
        return []
    delay = 2e6 * thickness * (1 / speed - 1 / sound_speed)
    return [f"As in zea, the lens is left out unless you ask: --lens-delay {delay:.3g}us."]
