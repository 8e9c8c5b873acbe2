"""Correlation curves: their width, and undoing what the removal of rows' means did to them."""

from functools import cached_property

import numpy as np

_MOST_ROUNDS = 30
_SETTLED = 1e-3


def full_width(curves: np.ndarray, level: float = 0.5) -> np.ndarray:
    """Twice the lag at which (image, lag) `curves` first fall from 1 to `level`, or else NaN.

    Interpolation is linear in sqrt(-log), which is exact for a Gaussian however coarse the pixels.
    """
    fallen = curves < level
    after = np.maximum(fallen.argmax(axis=1), 1)
    around = curves[np.arange(len(curves)), [after - 1, after % curves.shape[1]]]
    near, far = np.sqrt(-np.log(around.clip(1e-3, 1)))
    fraction = (np.sqrt(-np.log(level)) - near) / np.maximum(far - near, 1e-12)
    return np.where(fallen.any(axis=1), 2 * (after - 1 + fraction), np.nan)


def gaussians(lags: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """(width, lag) Gaussian curves of the given FWHM."""
    return np.exp2(-((2 * lags / widths[:, None]) ** 2))


class RowsOfMask:
    """The rows of a boolean (row, column) mask.

    Taking out each row's mean removes any depth trend, but also a little of the speckle, which
    narrows its autocovariance along the rows. That loss follows from the mask and the width.
    """

    def __init__(self, mask: np.ndarray) -> None:
        self._mask, self._lags = mask, np.arange(mask.shape[1])
        self._spectra = np.fft.rfft(mask, 2 * len(self._lags))
        self._pairs = np.rint(np.fft.irfft(abs(self._spectra) ** 2)[:, self._lags])
        self._weights: dict[int, np.ndarray] = {}

    @cached_property
    def pairs(self) -> np.ndarray:
        """How many pairs of the mask's pixels share a row, at each lag."""
        return self._pairs.sum(axis=0)

    def loss(self, widths: np.ndarray, lags: int = 1) -> np.ndarray:
        """(width, lag) covariance lost by a field of unit variance and Gaussian correlation."""
        for lag in range(len(self._weights), lags):
            self._weights[lag] = self._loss_weights(lag)
        return gaussians(self._lags, widths) @ np.stack([self._weights[k] for k in range(lags)], 1)

    def restore(self, curves: np.ndarray) -> np.ndarray:
        """(image, lag) autocorrelation as it was before the rows' means were taken out."""
        restored, widths = curves, full_width(curves)
        moving = ~np.isnan(widths)
        for _ in range(_MOST_ROUNDS):
            if not moving.any():
                break
            loss = self.loss(widths, curves.shape[1])
            restored = np.where(moving[:, None], loss + (1 - loss[:, :1]) * curves, restored)
            previous, widths = widths, full_width(restored)
            moving &= abs(widths - previous) > _SETTLED * previous
        return restored

    def _loss_weights(self, lag: int) -> np.ndarray:
        """What the true correlation at each distance takes from the covariance at `lag`.

        With u the row's mean, E[(a - u)(b - u)] = E[ab] - E[au] - E[bu] + E[uu].
        """
        width, sizes = len(self._lags), np.maximum(self._pairs[:, :1], 1)
        paired = self._mask[:, lag:] & self._mask[:, : width - lag]
        ends = np.zeros(self._mask.shape)
        ends[:, lag:] += paired
        ends[:, : width - lag] += paired
        spectrum = (np.fft.rfft(ends / sizes, 2 * width) * self._spectra.conj()).real.sum(axis=0)
        with_mean = np.fft.irfft(spectrum)[:width]
        of_mean = (self._pairs[:, [lag]] * self._pairs / sizes**2).sum(axis=0)
        return (with_mean - of_mean) * np.where(self._lags, 2, 1) / self.pairs[lag]
