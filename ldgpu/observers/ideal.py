"""The ideal observers' scores of single objects and RF frames: log likelihood ratios.

Each leaves out a constant, and is larger for the malignant class.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeAlias

import numpy as np

from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError
from ldgpu.observers.chain import Chain, frame_stack
from ldgpu.observers.maps import VarianceMaps
from ldgpu.observers.system import ImagingSystem

Operator: TypeAlias = Callable[[Array], Array]
Steps: TypeAlias = Iterator[tuple[Array, Array]]
"""For each frame, the next term of a sum, and the squared norm of what is left to account for."""


def object_template(maps: VarianceMaps) -> np.ndarray:
    """The (z, x) weights that the ideal observer gives to the squared object (eq. 2.9)."""
    return (1 / maps.benign - 1 / maps.malignant) / 2


def object_scores(maps: VarianceMaps, objects: Array, *, device: str = "auto") -> Array:
    """The (frame,) scores of objects (frame, z, x), by Abbey 2006, eq. 2.9."""
    stack = frame_stack("The objects", objects, maps.grid.shape)
    with use_device(device, like=objects) as dev:
        squares = dev.asarray(stack, np.float64).reshape(len(stack), -1) ** 2
        return dev.deliver(squares @ dev.asarray(object_template(maps).ravel()), like=objects)


def rf_scores(
    system: ImagingSystem,
    maps: VarianceMaps,
    frames: Array,
    *,
    solver: str = "conjugate_gradients",
    tolerance: float = 1e-4,
    max_steps: int = 2000,
    device: str = "auto",
) -> Array:
    """The (frame,) scores of RF data (frame, z, x), by Abbey 2006, eq. 2.10.

    Args:
        system: What made the frames.
        maps: The two classes.
        frames: As `rf_frames` makes them. The work is in double precision if they are.
        solver: "conjugate_gradients", or the paper's "power_series", which is far slower and
            may diverge where a variance is over twice the background's.
        tolerance: The residual at which to stop, relative to the whitened frame.
        max_steps: A solver that needs more raises an error.
        device: "auto", "cpu" or "cuda".
    """
    stack = frame_stack("The RF frames", frames, system.grid.shape)
    with use_device(device, like=frames) as dev:
        chain = Chain(system, dev, np.float64 if stack.dtype.itemsize == 8 else np.float32)
        observer = RfObserver(chain, maps, solver=solver, tolerance=tolerance, max_steps=max_steps)
        parts = chain.in_batches(
            lambda batch: observer.scores(
                chain.forward(dev.asarray(stack[batch], chain.precision))
            ),
            len(stack),
        )
        return dev.deliver(dev.xp.concatenate(parts), like=frames)


class RfObserver:
    """Scores spectra of RF data, without ever forming a covariance matrix.

    Whitened for the background, a frame u has the covariance I + E, where E = B S B filters by
    the root of the passband, multiplies by the map less 1, and filters again. The score is half
    of u'(I + E)^-1 u for the benign map, less the same for the malignant one.
    """

    def __init__(
        self,
        chain: Chain,
        maps: VarianceMaps,
        *,
        solver: str = "conjugate_gradients",
        tolerance: float = 1e-4,
        max_steps: int = 2000,
    ) -> None:
        system = chain.system
        system.check_grid(maps.grid)
        self._chain = chain
        self._solver = checks.one_of("solver", solver, _SOLVERS)
        self._tolerance = checks.positive("The tolerance", tolerance)
        self._max_steps = checks.whole_number("max_steps", max_steps)
        self._excesses = [
            chain.device.asarray(variance - 1, chain.precision)
            for variance in (maps.benign, maps.malignant)
        ]
        # A row of a half spectrum stands for its mirror image too. With this weight, plain dot
        # products of spectra equal those of frames.
        rows = len(system.pulse)
        copies = np.where(2 * np.arange(rows) % rows == 0, 1, 2)[:, None]
        weight, root = np.sqrt(copies / system.pulse.size), np.sqrt(system.passband)
        phase = np.exp(-1j * np.angle(system.transfer))
        self._whiten = chain.filter(weight * phase / np.sqrt(system.power))
        self._enter, self._leave = chain.filter(root / weight), chain.filter(root * weight)

    def scores(self, spectra: Array) -> Array:
        """(frame,) scores in float64."""
        whitened = spectra * self._whiten
        benign, malignant = (self._quadratic_form(whitened, excess) for excess in self._excesses)
        return (benign - malignant) / 2

    def _quadratic_form(self, whitened: Array, excess: Array) -> Array:
        """u'(I + E)^-1 u - u'u. The large u'u is common to both classes, and would cost digits."""
        chain, xp = self._chain, self._chain.device.xp

        def multiply(vectors: Array) -> Array:
            return chain.forward(chain.inverse(vectors * self._enter) * excess) * self._leave

        goal = self._tolerance**2 * _dot(whitened, whitened)
        total, active = xp.zeros(len(whitened)), xp.ones(len(whitened), bool)
        for term, left in islice(_SOLVERS[self._solver](multiply, whitened), self._max_steps):
            total += xp.where(active, term, 0)
            active &= ~(left <= goal)
            if not active.any():
                return total
        raise InputError(
            f"The solver {self._solver!r} did not converge to {self._tolerance:g} in "
            f"{self._max_steps} steps. Raise max_steps, or give the darkest region more variance."
        )


def _conjugate_gradients(multiply: Operator, whitened: Array) -> Steps:
    """The terms of -u'Eu + r'(I + E)^-1 r, with r = Eu. The solution itself is never needed."""
    residual = multiply(whitened)
    direction, norm = residual.copy(), _dot(residual, residual)
    yield -_dot(whitened, residual), norm
    while True:
        product = multiply(direction)
        product += direction
        step = _ratio(norm, _dot(direction, product))
        product *= step[:, None, None]
        residual -= product
        previous, norm = norm, _dot(residual, residual)
        yield step * previous, norm
        direction *= _ratio(norm, previous)[:, None, None]
        direction += residual


def _power_series(multiply: Operator, whitened: Array) -> Steps:
    """The terms u'(-E)^k u for k from 1, two at a time, as E is symmetric."""
    power, norm = whitened, _dot(whitened, whitened)
    while True:
        previous, previous_norm = power, norm
        power = multiply(previous)
        norm = _dot(power, power)
        if (norm > previous_norm).any():
            raise InputError(
                "The power series diverges, as it may where a variance is over twice the "
                "background's. Choose the solver 'conjugate_gradients'."
            )
        yield norm - _dot(previous, power), norm


def _dot(first: Array, second: Array) -> Array:
    """(frame,) real dot products of complex (frame, z, x) arrays."""
    first, second = (a.reshape(len(a), -1).view(a.real.dtype) for a in (first, second))
    return (first * second).sum(axis=1)


def _ratio(numerator: Array, denominator: Array) -> Array:
    """0/0 is 0: a frame that is solved exactly waits for the rest of its batch."""
    return numerator / (denominator + (denominator == 0))


_SOLVERS = {"conjugate_gradients": _conjugate_gradients, "power_series": _power_series}
