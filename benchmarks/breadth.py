"""Every feature at small, usual and ten times the usual size, in Python and on the command line.

    python -m benchmarks.breadth [beamforming methods simulation scoring sweep commands]

Each line gives the median seconds of whole calls on the CPU, and the memory that they add.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import ldgpu
from benchmarks.workloads import PLANE_WAVES, scoring_workload
from ldgpu.backends.cpu.device import Cpu
from ldgpu.beamforming.methods.catalogue import BUILT_IN, FIVE
from ldgpu.beamforming.options import Focusing
from ldgpu.workflows.bench import standard_data, standard_grid
from ldgpu.workflows.measuring import count_points, measure

PROBE = ldgpu.Probe.preset("L12-3v")
REGIONS = "disc:0,20mm,1.2mm", "ring:0,20mm,1.8mm,3.2mm"


def report(name, call, points=None, repeats=3):
    call()
    timing = measure(call, Cpu(), repeats)
    rate = f"{points / timing.seconds / 1e9:.1f}" if points else ""
    print(f"| {name} | {timing.seconds:.3g} | {rate} | {timing.peak_bytes / 1e6:.0f} |", flush=True)


def as_int16(data):
    return replace(data, samples=(data.samples * (3e4 / abs(data.samples).max())).astype(np.int16))


def beamforming():
    one_wave = ldgpu.PlaneWaves([0])
    foci = ldgpu.VirtualSources([[x, 20e-3] for x in np.linspace(-5e-3, 5e-3, 64)])
    cases = {
        "FSA, 32 elements": (lambda: standard_data(elements=32), 208, 0),
        "FSA, 256 elements": (lambda: standard_data(elements=256), 208, 0),
        "FSA, f/1": (standard_data, 208, 1),
        "FSA, int16 RF": (lambda: as_int16(standard_data(iq=False)), 208, 0),
        "FSA, 64 frames": (lambda: standard_data(64), 208, 0),
        "FSA, 658 x 658 pixels": (standard_data, 658, 0),
        "FSA, pixels of half a wavelength": (standard_data, 104, 0),
        "FSA, pixels of a wavelength": (standard_data, 52, 0),
        "1 plane wave, f/1": (lambda: standard_data(transmits=one_wave), 256, 1),
        "1 plane wave, f/1, 64 frames": (lambda: standard_data(64, transmits=one_wave), 256, 1),
        "11 plane waves, f/1, 64 frames": (
            lambda: standard_data(64, transmits=PLANE_WAVES),
            256,
            1,
        ),
        "64 focused beams, f/1": (lambda: standard_data(transmits=foci), 208, 1),
    }
    for name, (make, pixels, f_number) in cases.items():
        data, grid = make(), standard_grid(pixels)
        call = partial(ldgpu.beamform, data, grid, FIVE, f_number=f_number, device="cpu")
        report(f"five methods: {name}", call, count_points(data, grid, Focusing(f_number)))


def methods():
    """What each method adds is its line less the first."""
    call = partial(ldgpu.beamform, standard_data(), standard_grid(), f_number=0, device="cpu")
    report("FSA, unfolded das", partial(call, ["das", "compound:subapertures=1"]), repeats=9)
    for name in [*list(BUILT_IN)[1:], "cf:per_transmit=true", "dmas:per_transmit=true"]:
        report(f"FSA, das and {name}", partial(call, ["das", name]), repeats=9)


def simulation():
    call = partial(ldgpu.simulate, probe=PROBE, device="cpu")
    report("simulate 1 point", partial(call, ldgpu.Scatterers([[0, 0, 20e-3]])))
    for density in (2, 20, 200):
        report(
            f"simulate {density} scatterers a cell",
            partial(call, ldgpu.LesionPhantom(density=density)),
        )
    report("simulate 11 plane waves", partial(call, ldgpu.LesionPhantom(), transmits=PLANE_WAVES))


def scoring():
    for count in (1, 4096, 40960):
        arguments, _ = scoring_workload(count)
        report(f"gcnr of {count:,} images", partial(ldgpu.gcnr, *arguments, device="cpu"))
    report(
        "all distances of 4,096 images",
        partial(ldgpu.distances, *scoring_workload()[0], device="cpu"),
    )
    data = ldgpu.simulate(ldgpu.LesionPhantom(), PROBE, realizations=8, device="cpu")
    images = ldgpu.beamform(data, standard_grid(), FIVE, f_number=0, device="cpu")
    report(
        "score table, 5 methods x 8 frames", partial(ldgpu.score, images, *REGIONS, device="cpu")
    )


def sweep():
    """Floors are drawn once for each variant, so two lengths tell that cost from a frame's."""
    eight = ldgpu.simulate(ldgpu.LesionPhantom(), PROBE, realizations=8, device="cpu")
    common = {"grid": standard_grid(), "f_number": 0, "device": "cpu"}
    counts, widths = "compound:subapertures=1,2,4,8,16,32,64,128", np.arange(8) / 10
    for data in (eight, eight.select(frames=list(range(8)) * 8)):
        frames = f"{data.shape[0]} frames"
        call = partial(
            ldgpu.sweep, data, counts, lesion=REGIONS[0], background=REGIONS[1], **common
        )
        report(
            f"focusing alone, {frames}",
            partial(ldgpu.beamform, data, methods="cf", **common),
            repeats=1,
        )
        report(
            f"sweep of 8 widths and 8 counts, {frames}",
            partial(call, lowpass={"das": widths}, independent=True),
            repeats=1,
        )


def commands():
    def command(text):
        arguments = [Path(sys.executable).with_name("ldgpu"), *text.split()]
        run = partial(subprocess.run, arguments, check=True, capture_output=True)
        run()
        shown = text.removesuffix(" --overwrite")
        print(f"| `ldgpu {shown}` | {measure(run, Cpu(), 3).seconds:.3g} | | |")

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        ldgpu.save("small.h5", standard_data(transmits=PLANE_WAVES))
        ldgpu.save("fsa8.h5", standard_data(8))
        five, grid = " ".join(f"-m {name}" for name in FIVE), "--x -5mm:5mm --z 15mm:25mm"
        for text in ("--help", "info small.h5"):
            command(text)
        for text in (
            "beamform small.h5 -o out",
            f"beamform fsa8.h5 -o out {five} {grid}",
            f"score out/fsa8.h5 --lesion {REGIONS[0]} --background {REGIONS[1]}",
            "convert fsa8.h5 -o fsa8.uff",
            "info --check small.h5",
            "simulate -o phantom.h5",
            "demo",
        ):
            command(f"{text} --overwrite")
        os.chdir(Path.home())


if __name__ == "__main__":
    groups = {f.__name__: f for f in (beamforming, methods, simulation, scoring, sweep, commands)}
    print("| work | seconds | G points/s | MB |\n|---|---|---|---|")
    for group in sys.argv[1:] or groups:
        groups[group]()
