"""How often gCNR's 95% intervals cover its long-run mean, and how often no lesion is "detected".

Run ``python benchmarks/interval_coverage.py``. It prints the table of docs/uncertainty.md.

The speckle is not the Gaussian field that the intervals assume. It is the envelope of complex
noise seen through a Gaussian pulse and the triangular two-way spectrum of a whole aperture, then
low-pass filtered. Sizes are those of Hyun et al. (2022): 8 MHz, and a lesion 3 mm across.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import fft

from ldgpu.backends.cpu.device import Cpu
from ldgpu.core.grid import Grid
from ldgpu.core.regions import Disc, Ring
from ldgpu.scoring.error_terms import ErrorTerms
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.independence import look_independent, speckle_prints
from ldgpu.scoring.lowpass import lowpass
from ldgpu.scoring.resolution import SpeckleRegion
from ldgpu.scoring.sampling import sampling_model
from ldgpu.scoring.uncertainty import (
    difference_interval,
    gcnr_interval,
)

WAVELENGTH = 1540 / 8e6
AXIS = (np.arange(112) - 55.5) * WAVELENGTH / 3
GRID = Grid(x=AXIS, z=20e-3 + AXIS)
LESION = Disc(0, 20e-3, 1.2e-3).mask(GRID)
BACKGROUND = Ring(0, 20e-3, 1.8e-3, 3.2e-3).mask(GRID)
CONTRASTS = (0, -3, -6, -12, -20, 6)
BLURS = (0, 1 / 3, 2 / 3, 1)
REALIZATIONS = 8


def speckle(seed, count, decibels, trend=0.0):
    """(count, z, x) DAS and two-way compound images, which lose `trend` dB from top to bottom."""
    frequency = fft.fftfreq(len(AXIS), AXIS[1] - AXIS[0])
    pulse = np.exp(-0.5 * (frequency[:, None] / 2.15e3) ** 2)
    beam = np.maximum(1 - abs(frequency) / 5.8e3, 0)
    scene = np.where(Disc(0, 20e-3, 1.5e-3).mask(GRID), 10 ** (decibels / 20), 1)
    scene = scene * 10 ** (-trend / 20 * np.linspace(0, 1, len(AXIS)))[:, None]
    noise = np.random.default_rng(seed).standard_normal((count, *GRID.shape, 2), np.float32)
    spectrum = fft.fft2(noise.view(np.complex64)[..., 0] * scene.astype(np.float32))
    left = (frequency / 5.8e3 + 0.5).clip(0, 1)
    one, other = (
        fft.ifft2(spectrum * (pulse * beam * half).astype(np.float32)) for half in (left, 1 - left)
    )
    return abs(one + other), abs(one) + abs(other)


def blurred(images, blur):
    return lowpass(images, GRID, blur * WAVELENGTH, device="cpu")


def scored(images):
    return gcnr(images, LESION, BACKGROUND, device="cpu")


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def measure(blur, trials, contrasts=CONTRASTS, trend=0.0, long_run=2000):
    """A row per contrast. Trial i has the same scatterers at every contrast.

    Its background is then the same too, so its sampling models are fitted once.
    """

    def images(seed, count, decibels):
        return [blurred(each, blur) for each in speckle(seed, count, decibels, trend)]

    def model(image):
        return sampling_model(image, GRID, LESION, BACKGROUND, seed=next(seeds))

    seeds, region, rows = iter(range(2 * trials)), SpeckleRegion(BACKGROUND, GRID), []
    models = [(model(a), model(b)) for a, b in zip(*images(0, trials, 0), strict=True)]
    for decibels in contrasts:
        runs = [images(1 + run, REALIZATIONS, decibels) for run in range(long_run // REALIZATIONS)]
        scores = np.array([[scored(each) for each in run] for run in runs])
        mean, other_mean = scores.mean(axis=(0, 2))
        outcomes = []
        for trial, (das, compound) in enumerate(zip(*images(0, trials, decibels), strict=True)):
            errors = [ErrorTerms.of(each[None], LESION, BACKGROUND) for each in (das, compound)]
            first, second = (a.adapted(b) for a, b in zip(models[trial], errors, strict=True))
            single, other = first.interval(scored(das)), second.interval(scored(compound))
            fwhm = np.maximum(first.fwhm, second.fwhm)
            r = errors[0].correlation(errors[1], fwhm)
            paired = difference_interval(other, single, r, least=first.granularity)
            frames, series = runs[trial % len(runs)][0], scores[trial % len(runs), 0]
            pooled = first.adapted(ErrorTerms.of(frames, LESION, BACKGROUND))
            prints = speckle_prints(Cpu(), frames, region, pooled.fwhm[1])
            independent = look_independent(prints, region, series, pooled)
            several = gcnr_interval(series, pooled, independent=independent)
            outcomes.append(
                {
                    "one image": covers(single, mean),
                    f"{REALIZATIONS} frames": covers(several, mean),
                    "paired": covers(paired, other_mean - mean),
                    "independent": independent,
                    "detectable": single.estimate > first.floor,
                }
            )
        rates = 100 * pd.DataFrame(outcomes).mean()
        rows.append({"blur": blur, "trend": trend, "dB": decibels, "mean gCNR": mean, **rates})
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    trials = parser.parse_args().trials
    cases = [(blur, CONTRASTS, 0.0) for blur in BLURS] + [(0, (0, -6), 6.0), (1, (0, -6), 6.0)]
    for index, (blur, contrasts, trend) in enumerate(cases):
        table = measure(blur, trials, contrasts, trend, long_run=REALIZATIONS * max(trials, 250))
        print(table.round(3).to_string(index=False, header=index == 0, col_space=11), flush=True)


if __name__ == "__main__":
    main()
