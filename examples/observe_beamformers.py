"""Judge beamformers by how well their images tell an oval lesion from a round one."""

import numpy as np

import ldgpu

PAIRS = 24  # a real study needs hundreds

task = ldgpu.LesionTask("eccentricity", ldgpu.task_grid((160, 80), depth=8e-3), radius=1e-3)
maps = task.maps(contrast=0.25e-6)  # square metres
probe = ldgpu.Probe.linear(24, pitch=0.2e-3, center_frequency=6e6)
grid = ldgpu.Grid(x=np.linspace(-1.6e-3, 1.6e-3, 41), z=np.linspace(6.4e-3, 9.6e-3, 41))

benign, malignant = (
    ldgpu.beamform(ldgpu.simulate(phantom, probe, realizations=PAIRS), grid, ["das", "cf"])
    for phantom in ldgpu.phantom_pair(maps)
)
for method in benign:
    stacks = benign[method], malignant[method]
    print(f"{method}, Smith-Wagner: {ldgpu.smith_wagner(*stacks, maps, grid=grid)}")
    # This one learns from the first half of the pairs, and is tested on the rest.
    print(f"{method}, Hotelling: {ldgpu.hotelling(*stacks, maps, grid=grid)}")
