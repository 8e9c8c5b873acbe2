"""The timed steps of ``gpu_check.py``. ``python -m benchmarks.gpu_steps NAME`` prints one's JSON.

Each takes a `Size`, so that the tests can run it in miniature on the emulator.
"""

import json
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from unittest import mock

import numpy as np

import ldgpu
from benchmarks import gpu_peers, observers
from benchmarks.comparison import Contest, Entry, relative_error, run_contest, run_entry
from benchmarks.workloads import PEER_TOLERANCE, Workload, scoring_workload
from ldgpu.backends.cuda import focusing
from ldgpu.backends.selection import use_device
from ldgpu.beamforming.methods.catalogue import BUILT_IN, FIVE
from ldgpu.workflows.measuring import measure


@dataclass(frozen=True)
class Size:
    frames: tuple[int, ...] = (1, 8, 32)
    elements: int = 128
    pixels: int = 208
    images: int = 65536
    patches: tuple[tuple[int, int], ...] = ((8, 8), (8, 16), (16, 8), (16, 16), (32, 4), (32, 8))
    density: float = 20
    pairs: int = 6400

    def workload(self, frames):
        return Workload(frames, pixels=self.pixels, elements=self.elements)


def beamforming(device, size):
    """Data on the device. Targets: das 2x the best peer; all five 1e12 points a second."""
    records, timed = [], {}
    for load in map(size.workload, size.frames):
        data = load.on_device(device.xp)
        peers = {
            name: Entry(partial(adapter, data, load.grid), load.error, PEER_TOLERANCE)
            for name, adapter in gpu_peers.adapters().items()
        }
        sets = {"das": ["das"], "das, unfolded": ["das", "compound:subapertures=1"], "five": FIVE}
        for name, methods in sets.items():
            facts = {"frames": load.frames, "points": load.points, "folded": name == "das"}
            contest = Contest(name, load.ours(methods, device, data), peers, 2, facts)
            record = run_contest(contest, device, timed)
            records.append(record | {"points_per_second": load.points / record["ldgpu"]["seconds"]})
    return records


def launch_shapes(device, size):
    """Seconds for each shape of the focusing kernel. Put the best in backends/cuda/focusing.py."""
    records = []
    for together, frames, choices in ((1, 1, (4, 8)), (4, size.frames[1], (2, 4))):
        load = size.workload(frames)
        entry = load.ours(["das", "cf"], device, load.on_device(device.xp))
        for patch, receivers in product(size.patches, choices):
            with mock.patch.multiple(focusing, PATCH=patch, RECEIVERS={together: receivers}):
                seconds = run_entry(entry, device)["seconds"]
            records.append(
                {"frames": frames, "patch": patch, "receivers": receivers, "seconds": seconds}
            )
    return records


def methods(device, size):
    """Each method beside DAS, checked against the CPU."""
    load, records = size.workload(1), {}
    data = load.on_device(device.xp)
    for name in BUILT_IN:
        call = partial(ldgpu.beamform, grid=load.grid, methods=name, f_number=0)
        expected = call(load.iq, device="cpu")[name]
        error = partial(
            lambda name, expected, images: relative_error(images[name], expected), name, expected
        )
        records[name] = run_entry(
            Entry(partial(partial, call, data, device=device), error, 1e-3), device
        )
    return records


def file_to_scores(device, size):
    """From the page cache. Target: 70% of the speed of the slower of reading and uploading."""
    load = size.workload(size.frames[-1])
    masks = (
        ldgpu.Disc(0, 20e-3, 2e-3).mask(load.grid),
        ldgpu.Ring(0, 20e-3, 2.5e-3, 4e-3).mask(load.grid),
    )
    with tempfile.TemporaryDirectory() as folder:
        ldgpu.save(path := Path(folder, "frames.h5"), load.iq)

        def whole():
            images = ldgpu.beamform(ldgpu.load(path), load.grid, FIVE, f_number=0, device=device)
            return [ldgpu.gcnr(frames, *masks, device=device) for frames in images.values()]

        calls = {
            "whole": whole,
            "reading": lambda: [frame.shape for frame in ldgpu.load(path).samples],
            "uploading": lambda: device.loops("resampling").upload(load.iq.samples),
        }
        whole()
        seconds = {name: measure(call, device, repeats=3).seconds for name, call in calls.items()}
    return seconds | {"share": max(seconds["reading"], seconds["uploading"]) / seconds["whole"]}


def scoring(device, size):
    """Images on the device. Target: a million a second."""
    (images, *masks), error = scoring_workload(size.images)
    call = partial(ldgpu.gcnr, device.asarray(images), *masks, device=device)
    record = run_entry(Entry(lambda: call, error, 0.015), device)
    return record | {"images_per_second": size.images / record["seconds"]}


def simulation(device, size):
    """The paper's phantom, checked against the CPU."""
    phantom = ldgpu.LesionPhantom(density=size.density)
    call = partial(ldgpu.simulate, phantom, ldgpu.Probe.linear(size.elements, 0.2e-3, 8e6))
    expected = call(device="cpu").samples.view(np.float32)

    def error(data):
        return relative_error(data.samples.view(np.float32), expected)

    return run_entry(Entry(lambda: partial(call, device=device), error, 1e-3, repeats=3), device)


def ideal_observers(device, size):
    """A sampled point on the RF observer's curve, which must be near the exact 80%."""
    entry = Entry(
        lambda: partial(observers.sampled_point, size.pairs, device),
        lambda performance: abs(performance.proportion_correct - 0.8),
        tolerance=1.2 / size.pairs**0.5,
    )
    return run_entry(replace(entry, repeats=1), device)


def hyun2022(device, size):
    """The whole study, without drawing, compilation included. Target: 10 s."""
    from ldgpu.studies.hyun2022 import hyun2022 as study

    return {"seconds": measure(partial(study, device="cuda"), device, repeats=1).seconds}


STEPS = {
    step.__name__: step
    for step in (
        *(beamforming, scoring, methods, simulation),
        *(file_to_scores, launch_shapes, ideal_observers, hyun2022),
    )
}

if __name__ == "__main__":
    with use_device("cuda") as gpu:
        print(json.dumps({"device": gpu.name, "result": STEPS[sys.argv[1]](gpu, Size())}))
