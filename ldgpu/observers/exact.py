"""The ideal observers' performance, with no sampling.

Between two zero-mean Gaussians there are independent modes, each with 1 + gain times as much
variance in the malignant class as in the benign. The gains alone fix the proportion correct.
"""

from functools import cache
from itertools import product

import numpy as np
from scipy import fft, linalg

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.observers.maps import VarianceMaps
from ldgpu.observers.performance import Performance
from ldgpu.observers.system import ImagingSystem

MOST_PIXELS = 8192
"""The largest lesion that the exact RF observer takes, after mirror symmetry has halved it."""

_NEGLIGIBLE = 1e-8
_ROUNDING = 1e-11


def exact_performance(maps: VarianceMaps, system: ImagingSystem | None = None) -> Performance:
    """That of the ideal observer of `system`'s RF data or, without a system, of the object.

    The work is dense linear algebra over the lesion's pixels, in double precision on the CPU.
    """
    return performance_of(object_gains(maps) if system is None else RfModes(system).gains(maps))


def performance_of(gains: np.ndarray) -> Performance:
    """The exact proportion correct, from the moment-generating function of the ideal score.

    With r = gain / (2 + gain), the error rate is the integral over an angle t from 0 to pi / 2
    of the product of sqrt((1 - r^2) / (1 + r^2 tan^2 t)) over the modes, divided by pi.
    """
    squares = (gains / (2 + gains)) ** 2
    angles, weights = _quadrature()
    spread = np.array([np.log1p(squares * np.tan(angle) ** 2).sum() for angle in angles])
    correct = 1 - float(weights @ np.exp((np.log1p(-squares).sum() - spread) / 2)) / np.pi
    return Performance(correct, correct, correct)


def object_gains(maps: VarianceMaps) -> np.ndarray:
    """In the object, each pixel is a mode."""
    return (maps.difference / maps.benign)[_changed(maps)]


class RfModes:
    """Finds the gains of one system's RF data. It keeps its work on the latest benign map.

    Let K be convolution with the passband, S the benign map less 1, and D the difference of the
    maps. The gains are the eigenvalues of D M, where M = K - K S (I + K S)^-1 K. Only pixels
    where S or D is not zero enter. Along an axis about which all three mirror, even and odd
    modes do not mix, which splits the problem into two of half the size.
    """

    def __init__(self, system: ImagingSystem) -> None:
        self._system = system
        self._kernel = fft.ifft2(system.passband).real
        self._latest: tuple[bytes, tuple[bool, ...]] | None = None
        self._factors: list[tuple[np.ndarray, np.ndarray]] = []

    def gains(self, maps: VarianceMaps) -> np.ndarray:
        """The gains of all modes that tell the classes apart."""
        self._system.check_grid(maps.grid)
        mirrored = tuple(self._mirrors(maps, axis) for axis in (0, 1))
        part = np.zeros(maps.grid.shape, bool)
        part[tuple(np.s_[n // 2 * m :] for n, m in zip(part.shape, mirrored, strict=True))] = True
        lesion = np.nonzero(part & (np.abs(maps.benign - 1) > _NEGLIGIBLE))
        changed = np.nonzero(part & _changed(maps))
        if not len(changed[0]):
            return np.zeros(0)
        _check_size(len(lesion[0]), len(changed[0]), blocks=2 ** sum(mirrored))

        excess = maps.benign[lesion] - 1
        if self._latest != (key := (maps.benign.tobytes(), mirrored)):
            self._latest = None
            self._factors = [_factor(b, excess) for b in self._blocks(lesion, lesion, mirrored)]
            self._latest = key
        gains = []
        for factor, across, within in zip(
            self._factors,
            self._blocks(lesion, changed, mirrored),
            self._blocks(changed, changed, mirrored),
            strict=True,
        ):
            if len(excess):
                solved = linalg.lu_solve(factor, across, check_finite=False)
                solved *= excess[:, None]
                within -= across.T @ solved
            gains.append(_eigenvalues(maps.difference[changed], within))
        return np.concatenate(gains)

    def _mirrors(self, maps: VarianceMaps, axis: int) -> bool:
        """Whether the maps mirror about a line between two pixels, and the kernel about 0."""
        pairs = [(array, np.flip(array, axis)) for array in (maps.benign, maps.malignant)]
        pairs.append((self._kernel, np.roll(np.flip(self._kernel, axis), 1, axis)))
        same = all(np.allclose(*pair, rtol=_ROUNDING, atol=_ROUNDING) for pair in pairs)
        return same and maps.grid.shape[axis] % 2 == 0

    def _blocks(
        self,
        first: tuple[np.ndarray, ...],
        second: tuple[np.ndarray, ...],
        mirrored: tuple[bool, ...],
    ) -> list[np.ndarray]:
        """K between two sets of pixels, for each mix of even and odd along the mirrored axes."""
        rows, columns = shape = self._kernel.shape
        tiled = np.tile(self._kernel, (2, 2)).ravel()  # so that no offset needs wrapping
        start = (first[0] + rows) * 2 * columns + first[1] + columns
        images = [
            [index, count - 1 - index] if mirrors else [index]
            for index, count, mirrors in zip(second, shape, mirrored, strict=True)
        ]
        blocks = [tiled[start[:, None] - (z * 2 * columns + x)] for z, x in product(*images)]
        for stride in (1, 2)[: sum(mirrored)]:
            for even in (index for index in range(len(blocks)) if not index & stride):
                odd = blocks[even] - blocks[even + stride]
                blocks[even] += blocks[even + stride]
                blocks[even + stride] = odd
        return blocks


def _changed(maps: VarianceMaps) -> np.ndarray:
    change = np.abs(maps.difference / maps.benign)
    return change > _NEGLIGIBLE * change.max()


def _factor(block: np.ndarray, excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The LU factors of I + K S, in the memory of the symmetric K."""
    block *= excess[:, None]
    block[np.diag_indices_from(block)] += 1
    return linalg.lu_factor(block.T, overwrite_a=True, check_finite=False)


def _eigenvalues(difference: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Those of D M. With M = Z Z', of low rank as the pulse has a band, they are those of Z'DZ."""
    tolerance = _NEGLIGIBLE * matrix.diagonal().max()
    factor, pivots, rank, _ = linalg.lapack.dpstrf(matrix.T, tolerance, lower=1, overwrite_a=1)
    root = np.tril(factor[:, :rank])
    return np.linalg.eigvalsh(root.T @ (difference[pivots - 1, None] * root))


def _check_size(lesion: int, changed: int, blocks: int) -> None:
    advice = "Shrink the lesion, or sample the RF observer with --sampled (exact=False in Python)."
    if max(lesion, changed) > MOST_PIXELS:
        raise InputError(
            f"The maps differ from their background in {blocks * max(lesion, changed):,} pixels. "
            f"With their symmetry, the exact RF observer takes {blocks * MOST_PIXELS:,}. {advice}"
        )
    entries = (blocks + 1) * (lesion**2 + lesion * changed + changed**2)
    checks.fits_in_memory("The exact RF observer", 8 * entries, advice)


@cache
def _quadrature() -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = np.polynomial.legendre.leggauss(128)
    return (nodes + 1) * np.pi / 4, weights * np.pi / 4
