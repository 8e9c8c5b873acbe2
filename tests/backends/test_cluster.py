"""Work that is spread over a real Dask cluster on loopback gives the results of a local run."""

import os
from functools import partial

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import ldgpu
from tests import echoes

PROBE = echoes.probe(36)
PHANTOM = ldgpu.LesionPhantom(-9, size=(9e-3, 0, 9e-3), center=(0, 0, 8e-3), density=4)


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as it:
        yield it


def test_everything_agrees_on_a_cluster_even_when_a_worker_dies(client, cli, tmp_path, monkeypatch):
    """One test, since a second pytest process would have to start a cluster of its own."""
    monkeypatch.chdir(tmp_path)
    simulate = partial(ldgpu.simulate, PHANTOM, PROBE, realizations=3)
    data = simulate()
    assert np.array_equal(simulate(client=client).samples, data.samples)

    files = [f"{index}.h5" for index in range(3)]
    for index, name in enumerate(files):
        ldgpu.save(name, data.select(frames=index))
    scheduler = ["--scheduler", client.scheduler.address]
    outcome = cli("beamform", *files, "missing.h5", "-o", "out", "--no-picture", *scheduler)
    assert outcome.status == 2 and "1 of 4 files failed" in outcome.err
    images = np.concatenate([ldgpu.read_images(f"out/{name}")["das"] for name in files])
    assert np.array_equal(images, ldgpu.beamform(data)["das"])

    regions = {"lesion": "disc:0,8mm,1.2mm", "background": "ring:0,8mm,1.8mm,3.7mm"}
    of_files = partial(ldgpu.sweep, list(map(ldgpu.load, files)), "das", lowpass=[], **regions)
    pd.testing.assert_frame_equal(of_files(client=client), of_files(), check_exact=True)

    parent, died = os.getpid(), tmp_path / "died"

    def das_or_die(aperture, weights):
        if os.getpid() != parent and any(tmp_path.glob("piece-*")) and not died.exists():
            died.touch()
            os._exit(1)
        return abs((aperture * weights).sum(-1))

    sweep = partial(ldgpu.sweep, PHANTOM, das_or_die, probe=PROBE, lowpass=[], realizations=7)
    spread = sweep(checkpoint=tmp_path, client=client)
    assert died.exists()
    pd.testing.assert_frame_equal(spread, sweep(), check_exact=True)
    assert spread.query("label == 'das'")["realization"].tolist() == list(range(7))
