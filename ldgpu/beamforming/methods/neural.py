"""A small convolutional network that estimates echogenicity."""

from dataclasses import dataclass

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.methods.neural_lattice import Lattice
from ldgpu.beamforming.methods.neural_network import ENVELOPES, Network, envelopes, network_inputs
from ldgpu.beamforming.tile import Scene, Tile
from ldgpu.core.arrays import Array


@dataclass(frozen=True)
class Neural(Beamformer):
    """Echogenicity, as the RMS envelope that DAS would have over many realizations of speckle.

    A network estimates it from the envelopes of subapertures. It was trained on ldgpu's own
    simulations, and is a small stand-in for that of Hyun et al., IEEE TUFFC 66(5), 2019.
    """

    name = "neural"
    features = (ENVELOPES,)

    def reduce(self, tile: Tile) -> Array:
        quarters = tile.device.loops("subapertures").quarters(tile.aperture, tile.weights)
        return tile.in_input_units(envelopes(quarters, tile.device).transpose(1, 2, 3, 0))

    def finish(self, reduced: Array, scene: Scene, device: Device) -> Array:
        from threadpoolctl import threadpool_limits

        xp, lattice, network = device.xp, Lattice(scene, device), Network(device)

        def estimate(frame: Array) -> Array:
            amplitudes = frame[lattice.order].transpose(2, 0, 1).copy()
            peak = xp.maximum(amplitudes.max(), np.finfo(np.float32).tiny)
            amplitudes /= peak  # or float32 could not hold their squares
            inputs, reference = network_inputs(amplitudes, lattice, device)
            # Nothing is brighter than the brightest envelope, however strange the scene.
            level = xp.minimum(lattice.to_pixels(reference + network(inputs)), 0)
            return (xp.exp(level) * amplitudes.any(axis=0) * peak)[lattice.order]

        with threadpool_limits(1, user_api="blas"):  # the device's own threads fill the cores
            return xp.stack(device.map(estimate, reduced))
