"""The network in JAX, and its fit to the least absolute error in decibels."""

import jax
import jax.numpy as jnp
import numpy as np

from ldgpu.beamforming.methods.neural_network import DILATIONS
from training.examples import Examples

Weights = dict[str, jax.Array]

CHANNELS = 16
_BATCH = 4
_RATE = 0.03
_ADAM_SHARE = 0.1  # of that rate, for the biases and the output
_DECAY = 0.02
_WARM_UP = 30  # steps
_DECIBELS = 20 / np.log(10)  # in a neper


def answer(weights: Weights, inputs: jax.Array) -> jax.Array:
    """`ldgpu.beamforming.methods.neural_network.Network`, for (example, row, column, channel)."""

    def layer(values: jax.Array, index: int) -> jax.Array:
        sums = jax.lax.conv_general_dilated(
            values,
            weights[f"kernel{index}"],
            window_strides=(1, 1),
            padding="SAME",
            rhs_dilation=(DILATIONS[index],) * 2,
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
        )
        return jax.nn.relu(sums + weights[f"bias{index}"])

    hidden = layer(inputs, 0)
    for index in range(1, len(DILATIONS)):
        hidden += layer(hidden, index)
    return hidden @ weights["output"]


@jax.jit
def error(weights: Weights, examples: Examples) -> jax.Array:
    """The mean absolute error over the recorded nodes, in decibels.

    Nodes far above their reference count for more, or point targets would be too few to be kept.
    """
    inputs, answers = (values.astype(jnp.float32) for values in examples)
    shares = inputs[..., -1] * (1 + 10 * jnp.clip(answers - 0.5, 0, 1))
    return _DECIBELS * jnp.average(abs(answer(weights, inputs) - answers), weights=shares)


def fit(examples: Examples, steps: int, random: np.random.Generator) -> Weights:
    """Weights after so many steps, with a rate that warms up and then falls linearly to zero."""
    weights = _initial_weights(examples.inputs.shape[-1], random)
    mean = square = jax.tree.map(np.zeros_like, weights)
    losses = []
    for step in range(1, steps + 1):
        chosen = random.integers(len(examples.inputs), size=_BATCH)
        batch = Examples(*(values[chosen] for values in examples))
        rate = _RATE * min(step / _WARM_UP, 1) * (1 - step / (steps + 1))
        weights, mean, square, loss = _step(weights, mean, square, batch, step, rate)
        losses.append(float(loss))
        if step % 250 == 0:
            print(f"Step {step} of {steps}: {np.mean(losses[-250:]):.3f} dB", flush=True)
    return weights


def _initial_weights(inputs: int, random: np.random.Generator) -> Weights:
    weights = {"output": np.zeros(CHANNELS)}
    for index in range(len(DILATIONS)):
        shape = (3, 3, CHANNELS if index else inputs, CHANNELS)
        gain = 0.5 if index else 1.4  # the layers after the first add to what is there
        weights[f"kernel{index}"] = random.normal(0, gain / np.sqrt(9 * shape[2]), shape)
        weights[f"bias{index}"] = np.zeros(CHANNELS)
    return {name: jnp.asarray(values, jnp.float32) for name, values in weights.items()}


@jax.jit
def _step(
    weights: Weights, mean: Weights, square: Weights, batch: Examples, step: int, rate: float
) -> tuple[Weights, Weights, Weights, jax.Array]:
    """Momentum made orthogonal (Muon) for the kernels, and Adam for the rest."""
    loss, slopes = jax.value_and_grad(error)(weights, batch)
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, slopes)
    square = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, square, slopes)

    def moved(weight: jax.Array, slope: jax.Array, mean: jax.Array, square: jax.Array) -> jax.Array:
        if weight.ndim > 1:
            return weight * (1 - rate * _DECAY) - rate * _orthogonal(0.9 * mean + 0.1 * slope)
        spread = jnp.sqrt(square / (1 - 0.99**step)) + 1e-8
        return weight - _ADAM_SHARE * rate * mean / spread

    return jax.tree.map(moved, weights, slopes, mean, square), mean, square, loss


def _orthogonal(kernel: jax.Array) -> jax.Array:
    """The kernel, as a matrix from taps to outputs, with its singular values set to one."""
    left, values, right = jnp.linalg.svd(kernel.reshape(-1, CHANNELS), full_matrices=False)
    return (left * (values > 1e-4 * values[0]) @ right).reshape(kernel.shape)
