"""What the paper's phantom costs, counted in operations and bytes so that load cannot matter."""

import tracemalloc

import numpy as np

from ldgpu.backends.cpu import echoes as loops
from ldgpu.core.probe import Probe
from ldgpu.simulation.phantoms import LesionPhantom
from ldgpu.simulation.simulator import simulate
from tests.simulation.oracle import relative_error

L12 = Probe.preset("L12-3v")


def test_the_papers_phantom_needs_under_half_a_gigabyte():
    tracemalloc.start()
    try:
        simulate(LesionPhantom(), L12, device="cpu")
        assert tracemalloc.get_traced_memory()[1] < 0.5e9
    finally:
        tracemalloc.stop()


def test_work_is_linear_in_scatterers_and_far_below_a_product_for_every_pair(monkeypatch):
    products, pair_spectra = [], loops.pair_spectra

    def counted(spectra, rays, roots):
        products[-1] += len(rays.row) ** 2 / 2 * len(roots) * spectra.turns.size
        return pair_spectra(spectra, rays, roots)

    monkeypatch.setattr(loops, "pair_spectra", counted)
    monkeypatch.setenv("LDGPU_THREADS", "1")
    for density in (20, 200):
        products.append(0)
        phantom = LesionPhantom(size=(4e-3, 3e-3, 3e-3), density=density)
        simulate(phantom, L12, device="cpu")
    assert products[1] < 10.5 * products[0]
    assert products[0] < 39_000 * 128**2  # under one for each scatterer, transmit and receiver


def test_the_skeleton_costs_under_half_a_percent_against_using_every_element(monkeypatch):
    phantom = LesionPhantom(size=(3e-3, 3e-3, 3e-3), center=(3e-3, 0, 16e-3), density=2)
    fast = simulate(phantom, L12, device="cpu").samples
    everyone = np.arange(len(L12)), np.eye(len(L12), dtype=np.float32)
    monkeypatch.setattr("ldgpu.simulation.echoes.find_skeleton", lambda *_, **__: everyone)
    assert 0 < relative_error(fast, simulate(phantom, L12, device="cpu").samples) < 0.005
