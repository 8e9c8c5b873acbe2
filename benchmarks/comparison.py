"""Timing contestants side by side, each after its result has been checked."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field

import numpy as np

from ldgpu.core.arrays import to_host
from ldgpu.workflows.measuring import measure


@dataclass(frozen=True)
class Entry:
    """A contestant. `prepare` does untimed set-up, and returns the call to time.

    `error` turns that call's result into a number that may not pass `tolerance`. `scale` is how
    many times larger the whole job is than what the call does.
    """

    prepare: Callable[[], Callable[[], object]]
    error: Callable[[object], float]
    tolerance: float
    scale: float = 1.0
    repeats: int = 5


@dataclass(frozen=True)
class Contest:
    """One job. The ratio is the fastest peer's time over ldgpu's, and `target` is its goal."""

    name: str
    ours: Entry
    peers: dict[str, Entry]
    target: float | None = None
    facts: dict = field(default_factory=dict)


def run_contest(contest, device, timed=None):
    """The JSON record of a contest. `timed` keeps peers' records for contests that share them."""
    timed = {} if timed is None else timed
    ours = run_entry(contest.ours, device)
    for entry in contest.peers.values():
        if entry not in timed:
            try:
                timed[entry] = run_entry(entry, device)
            except Exception as error:  # a peer that is missing or fails stops no other
                timed[entry] = {"failure": f"{type(error).__name__}: {error}"[:300]}
    peers = {name: timed[entry] for name, entry in contest.peers.items()}
    record = {"name": contest.name, **contest.facts, "ldgpu": ours, "peers": peers}
    if seconds := {name: peer["seconds"] for name, peer in peers.items() if "seconds" in peer}:
        best = min(seconds, key=seconds.get)
        record |= {"best_peer": best, "ratio": seconds[best] / ours["seconds"]}
    return record | {"target": contest.target}


def run_entry(entry, device):
    call = entry.prepare()
    if not (error := float(entry.error(call()))) <= entry.tolerance:
        raise ValueError(f"The result is off by {error:.3g}, past {entry.tolerance:g}: not timed.")
    timing = asdict(measure(call, device, entry.repeats))
    scaled = {key: timing[key] * entry.scale for key in ("seconds", "fastest", "slowest")}
    return timing | scaled | {"error": error, "scaled_by": entry.scale}


def relative_error(actual, expected):
    """L2, with a peer's arbitrary gain taken out first."""
    actual, expected = (np.asarray(to_host(each), float) for each in (actual, expected))
    gain = np.vdot(actual, expected) / np.vdot(actual, actual)
    return np.linalg.norm(gain * actual - expected) / np.linalg.norm(expected)
