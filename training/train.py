"""Simulate, train and write the weights: ``python -m training.train [OUTPUT]``."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ldgpu.backends.cpu.device import Cpu
from ldgpu.beamforming.methods.neural_network import WEIGHTS
from training.examples import Examples, mix_examples
from training.fitting import error, fit
from training.scenes import simulate_parts

SEED = 2019
TRAINING_SCENES, VALIDATION_SCENES = range(66), range(66, 72)
EXAMPLES_PER_SCENE = 60
STEPS = 12_000

_SCENES, _MIXING, _FITTING = range(3)  # streams of random numbers


def scene_examples(scene: int, *, count: int) -> Examples:
    """Examples that depend on the seed and the scene's number alone."""
    parts = simulate_parts(np.random.default_rng([SEED, _SCENES, scene]))
    return mix_examples(parts, count, np.random.default_rng([SEED, _MIXING, scene]))


def make_examples(scenes: range, count: int) -> Examples:
    """`count` examples from each scene, with a scene on each core."""
    with threadpool_limits(1, user_api="blas"):
        sets = Cpu().map(partial(scene_examples, count=count), scenes)
    return Examples(*(np.concatenate(arrays) for arrays in zip(*sets, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the network of the neural method.")
    parser.add_argument("output", nargs="?", type=Path, default=WEIGHTS, help="an .npz file")
    output = parser.parse_args().output

    print(f"Simulating {len(TRAINING_SCENES) + len(VALIDATION_SCENES)} scenes", flush=True)
    training = make_examples(TRAINING_SCENES, EXAMPLES_PER_SCENE)
    validation = make_examples(VALIDATION_SCENES, 20)
    weights = fit(training, STEPS, np.random.default_rng([SEED, _FITTING]))
    np.savez(output, **weights)
    print(f"Wrote {output}. The error on unseen scenes is {error(weights, validation):.3f} dB.")


if __name__ == "__main__":
    main()
