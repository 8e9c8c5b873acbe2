"""Does your beamformer make a lesion easier to see, or only blur it?"""

import numpy as np

import ldgpu


def two_halves(aperture, weights):
    """Add the envelopes of the left and the right half of the array."""
    left, right = np.array_split(aperture * weights, 2, axis=-1)  # (frame, z, x, element)
    return abs(left.sum(axis=-1)) + abs(right.sum(axis=-1))


table = ldgpu.sweep(
    ldgpu.LesionPhantom(contrast_db=-6),
    methods=[two_halves, "cf"],
    lowpass=[0, 0.5],
    realizations=4,
    f_number=0,
)
print(ldgpu.summarize(table)[["label", "lowpass_wavelengths", "gcnr", "floor", "lateral_fwhm_m"]])
print(ldgpu.verdict(table)[["label", "verdict", "advantage", "advantage_low", "advantage_high"]])
