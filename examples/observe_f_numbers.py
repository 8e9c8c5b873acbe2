"""How much of a spiculated boundary does a smaller aperture lose?"""

import ldgpu

grid = ldgpu.task_grid((128, 64))
task = ldgpu.LesionTask("spiculation", grid, radius=0.8e-3)
probe = ldgpu.Probe.preset("L12-3v")

for f_number in (1, 3):
    system = ldgpu.simulated_system(probe, grid, depth=15e-3, f_number=f_number)
    table = ldgpu.observe(
        task, system, observers=["object", "rf", "hotelling"], pairs=400
    ).thresholds()
    print(f"f/{f_number}")
    print(table[["observer", "processing", "contrast_mm2", "efficiency"]].to_string(index=False))
