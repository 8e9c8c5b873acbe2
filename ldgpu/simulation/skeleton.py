"""The few elements from which a compact group's echoes at all the others follow.

With the bulk paths taken out, the responses to a group are of low rank across the array. An
interpolative decomposition, by pivoted Cholesky factorization, finds that rank, the
elements and the weights from responses to sample points, whatever the shape of the array.
"""

from itertools import product

import numpy as np

from ldgpu.backends.cpu.device import Cpu
from ldgpu.backends.responses import Rays, Spectra
from ldgpu.simulation.groups import Group
from ldgpu.simulation.responses import ResponseTable

_TOLERANCE = 2e-3  # the root-mean-square error of the worst element, relative to its response
_SAMPLE_POINTS = 64
_FEW = 24


def find_skeleton(group: Group, table: ResponseTable, host: Cpu) -> tuple[np.ndarray, np.ndarray]:
    """(rank,) indices of elements, and the real (element, rank) weights that give all from them.

    This runs on the host, so that every device uses the same elements.
    """
    from scipy.linalg.lapack import dpstrf

    samples = _sample_responses(group, table, host)
    gram = samples @ samples.T
    norms = _norms(np.diag(gram))
    factor, pivots, rank, _ = dpstrf(gram / np.outer(norms, norms), tol=_TOLERANCE**2, lower=True)
    rank, order = max(rank, 1), pivots - 1
    factor, chosen = np.tril(factor[:, :rank]), order[:rank]
    weights = np.empty((len(samples), rank))
    weights[order] = factor @ np.linalg.inv(factor[:rank] + 1e-30 * np.eye(rank))
    return chosen, (weights * norms[:, None] / norms[chosen]).astype(np.float32)


def _sample_responses(group: Group, table: ResponseTable, host: Cpu) -> np.ndarray:
    """(element, sample) parts of responses, weighted by the pulse.

    A few scatterers are sampled themselves, at every frequency. For more, points fill their box,
    and take turns at the combs.
    """
    everyone, few = np.arange(len(table.acoustics.probe)), len(group.positions) <= _FEW
    count = max(_SAMPLE_POINTS, 8 * group.combs)
    rays = table.rays(group, group.positions if few else _fill(group.box, count), everyone, host)
    strengths = table.acoustics.strengths(table.frequencies, group.ranges.min())
    samples = []
    for comb, strength in enumerate(strengths.astype(np.float32)):
        spectra = Spectra(*(values[comb : comb + 1] for values in table.spectra))
        some = rays if few else Rays(*(values[..., comb :: group.combs] for values in rays))
        samples.append(host.loops("echoes").responses(spectra, some) * strength)
    responses = np.concatenate(samples, axis=1)
    responses /= _norms(np.einsum("eprf,eprf->p", responses, responses))[:, None, None]
    return responses.reshape(len(everyone), -1).astype(np.float64)


def _norms(energies: np.ndarray) -> np.ndarray:
    """Square roots to divide by, so that weak points and elements count as much as strong ones."""
    return np.sqrt(np.maximum(energies, 1e-6 * energies.max() + 1e-30))


def _fill(box: np.ndarray, count: int) -> np.ndarray:
    """A box's corners and a low-discrepancy sequence, denser at the faces as Chebyshev's nodes."""
    root = 1.2207440846  # of x^4 = x + 1
    sequence = np.outer(np.arange(1, count - 7), root ** -np.arange(1.0, 4)) % 1
    shares = np.vstack([list(product((0, 1), repeat=3)), np.sin(np.pi / 2 * sequence) ** 2])
    return box[0] + shares * (box[1] - box[0])
