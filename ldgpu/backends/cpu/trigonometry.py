"""Sines and arctangents of SIMD vectors, for which LLVM would call a scalar function per lane."""

from typing import Any

import numpy as np

from ldgpu.backends.cpu import lanes
from ldgpu.backends.cpu.compiler import inlined
from ldgpu.backends.cpu.lanes import maximum, minimum, where


@inlined
def phasor(turns: Any) -> tuple[Any, Any]:
    """cos and sin of 2 pi `turns`, to 1e-6: the series of a quarter angle, squared twice."""
    x = (turns - lanes.floor(turns + 0.5)) * (np.pi / 2)
    x2 = x * x
    sine = x * (1 + x2 * (-1 / 6 + x2 * (1 / 120 + x2 * (-1 / 5040 + x2 * (1 / 362880)))))
    cosine = 1 + x2 * (-1 / 2 + x2 * (1 / 24 + x2 * (-1 / 720 + x2 * (1 / 40320))))
    for _ in range(2):
        cosine, sine = cosine * cosine - sine * sine, 2 * sine * cosine
    return cosine, sine


@inlined
def angle(real: Any, imag: Any) -> Any:
    """The phase of a complex number, in (-pi, pi], to 1e-6. That of zero is 0."""
    across, up = maximum(real, 0 - real), maximum(imag, 0 - imag)
    small, large = minimum(across, up), maximum(across, up)
    # Past pi / 8, measure from the diagonal, so that the series always converges fast.
    steep = small > large * (np.sqrt(2) - 1)
    x = where(large > 0, where(steep, small - large, small) / where(steep, small + large, large), 0)
    x2 = x * x
    tail = 1 / 9 + x2 * (-1 / 11 + x2 * (1 / 13))
    phase = x * (1 + x2 * (-1 / 3 + x2 * (1 / 5 + x2 * (-1 / 7 + x2 * tail))))
    phase += where(steep, np.pi / 4, 0)
    phase = where(up > across, np.pi / 2 - phase, phase)
    phase = where(real >= 0, phase, np.pi - phase)
    return where(imag >= 0, phase, 0 - phase)
