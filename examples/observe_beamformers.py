"""Judge beamformers by how well their images tell an oval lesion from a round one."""

import numpy as np

import ldgpu

PAIRS = 24  # a real study needs hundreds

task = ldgpu.LesionTask("eccentricity", ldgpu.task_grid((160, 80), depth=8e-3), radius=1e-3)
maps = task.maps(contrast=0.25e-6)  # square metres
probe = ldgpu.Probe.linear(24, pitch=0.2e-3, center_frequency=6e6)
grid = ldgpu.Grid(x=np.linspace(-1.6e-3, 1.6e-3, 41), z=np.linspace(6.4e-3, 9.6e-3, 41))

methods = ["das", "cf"]
images = {method: ([], []) for method in methods}  # benign, malignant
for seed in range(PAIRS):
    for kind, phantom in enumerate(ldgpu.phantom_pair(maps, count=3000, seed=seed)):
        frames = ldgpu.beamform(ldgpu.simulate(phantom, probe), grid, methods)
        for method in methods:
            images[method][kind].append(frames[method][0])

for method, (benign, malignant) in images.items():
    print(f"{method}, Smith-Wagner: {ldgpu.smith_wagner(benign, malignant, maps, grid=grid)}")
    # This one learns from the first half of the pairs, and is tested on the rest.
    print(f"{method}, Hotelling: {ldgpu.hotelling(benign, malignant, maps, grid=grid)}")
