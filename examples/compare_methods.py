"""Every method on a phantom and on a measured file: python compare_methods.py PWI_disk.mat FOLDER

The file is the rotating disc that comes with PyMUST (creatis-ULTIM, LGPL).
"""

import sys
from pathlib import Path

import numpy as np

import ldgpu
from ldgpu.report.figures import save_figure
from ldgpu.report.pictures import gallery
from ldgpu.report.sweep import verdict_table
from ldgpu.report.sweep_figures import trade_off

METHODS = ["das", "cf", "gcf", "pcf", "slsc", "dmas", "compound", "mv", "neural"]


def draw(figure, name):
    save_figure(figure, Path(sys.argv[2], f"methods-{name}.png"), overwrite=True, dpi=80)


table = ldgpu.sweep(
    ldgpu.LesionPhantom(contrast_db=-6),
    METHODS,
    lowpass=[0, 0.2, 0.4, 0.7],
    f_number=0,
    on_images=lambda images, regions: draw(gallery(images, dynamic_range=50), "phantom"),
)
draw(trade_off(ldgpu.summarize(table)), "trade-off")
print(verdict_table(ldgpu.verdict(table)).frame.to_string(index=False))

grid = ldgpu.Grid(x=np.linspace(-12.5e-3, 12.5e-3, 339), z=np.linspace(10e-3, 35e-3, 339))
images = ldgpu.beamform(ldgpu.load(sys.argv[1], frames=0), grid, METHODS, f_number=1.5)
draw(gallery(images, dynamic_range=50), "disc")
disc, outside = ldgpu.Disc(-1e-3, 22.5e-3, 8e-3), ldgpu.Outside(ldgpu.Disc(-1e-3, 22.5e-3, 12e-3))
for name, frames in images.items():
    print(name, ldgpu.gcnr(frames[0], disc.mask(grid), outside.mask(grid)).round(3))
