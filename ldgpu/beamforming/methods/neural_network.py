"""The network of the neural method: its inputs, its layers and its weights."""

from importlib.resources import files
from itertools import product

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.beamforming.methods.neural_lattice import Lattice
from ldgpu.core.arrays import Array

ENVELOPES = 8
"""Of the whole aperture, three overlapping halves and four quarters."""
DILATIONS = (1, 2, 4, 8, 2, 1)
"""Nodes between the taps of each 3 x 3 layer."""
WEIGHTS = files(__package__) / "neural_weights.npz"

_DEEPEST_NULL = 1e-3  # of a node's mean power: with under four elements, some quarters are empty
_TINY = 1e-30  # keeps quotients and logarithms finite where nothing was recorded
_UNFOLDED_SHARE = 256  # one part in this many of the memory budget suits a CPU's cache


def envelopes(quarters: Array, device: Device) -> Array:
    """(8, ...) envelopes of (4, ...) complex sums, scaled so that a point is alike in all."""
    halves = quarters[:-1] + quarters[1:]
    return abs(device.xp.concatenate([halves[:1] + halves[2:], 2 * halves, 4 * quarters]))


def network_inputs(amplitudes: Array, lattice: Lattice, device: Device) -> tuple[Array, Array]:
    """What the network is shown, and the level to which its answer is added.

    Levels are natural logarithms of amplitude. The network is shown only their differences, so a
    gain on the echoes passes to the image through the reference alone.

    Args:
        amplitudes: (8, z, x) envelopes, of about 1 at most. Pixels of zeros count as missing.
        lattice: Of their grid.
        device: Where they are.

    Returns:
        (11, row, column) inputs and the (row, column) reference level, at the nodes.
    """
    xp = device.xp
    areas = lattice.areas * amplitudes.any(axis=0)
    cover = lattice.to_nodes(areas)
    powers = lattice.to_nodes(amplitudes * amplitudes * areas) / (cover + _TINY)
    levels = xp.log(powers + (_DEEPEST_NULL * powers.mean(axis=0) + _TINY)) / 2
    weighted = xp.stack([cover * levels.mean(axis=0), cover])
    sums = (blur(weighted) for blur in lattice.blurs)
    fine, reference, coarse = (total / (weight + _TINY) for total, weight in sums)
    differences = xp.concatenate([levels, fine[None], coarse[None]]) - reference
    return xp.concatenate([differences * cover, cover[None]]), reference


class Network:
    """Dilated 3 x 3 convolutions with ReLU, each but the first added to its input, then a 1 x 1."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._unfolded_bytes = device.memory_budget() // _UNFOLDED_SHARE
        with WEIGHTS.open("rb") as file, np.load(file) as stored:
            self._weights = {name: device.asarray(stored[name]) for name in stored.files}

    def __call__(self, inputs: Array) -> Array:
        """The (row, column) correction to the reference level."""
        hidden = self._layer(inputs, 0)
        for index in range(1, len(DILATIONS)):
            hidden += self._layer(hidden, index)
        answer = self._weights["output"] @ hidden.reshape(len(hidden), -1)
        return answer.reshape(inputs.shape[1:])

    def _layer(self, values: Array, index: int) -> Array:
        """One matrix product for each band of rows, with the nine taps stacked as channels."""
        xp, step = self._device.xp, DILATIONS[index]
        kernel, bias = self._weights[f"kernel{index}"], self._weights[f"bias{index}"]
        matrix = kernel.reshape(-1, len(bias)).T  # from (3, 3, in, out)
        channels, rows, columns = values.shape
        padded = xp.zeros((channels, rows + 2 * step, columns + 2 * step), np.float32)
        padded[:, step:-step, step:-step] = values
        result = xp.empty((len(bias), rows, columns), np.float32)
        height = max(self._unfolded_bytes // (9 * values[:, 0].nbytes), 1)
        for top in range(0, rows, height):
            band = result[:, top : top + height]
            corners = product(range(top, top + 3 * step, step), range(0, 3 * step, step))
            taps = [padded[:, z : z + band.shape[1], x : x + columns] for z, x in corners]
            sums = matrix @ xp.concatenate(taps).reshape(9 * channels, -1)
            sums += bias[:, None]
            xp.maximum(sums.reshape(band.shape), 0, out=band)
        return result
