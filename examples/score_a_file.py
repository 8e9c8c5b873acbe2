"""Score a measured file: python score_a_file.py PWI_disk.mat

The file is the rotating disc that comes with PyMUST (creatis-ULTIM, LGPL).
"""

import sys

import numpy as np

import ldgpu

data = ldgpu.load(sys.argv[1], frames=0)
grid = ldgpu.Grid(x=np.linspace(-12.5e-3, 12.5e-3, 251), z=np.linspace(10e-3, 35e-3, 251))
images = ldgpu.beamform(data, grid, ["das", "cf", "compound"], f_number=1.5)

disc = ldgpu.Disc(x=-1e-3, z=22.5e-3, radius=8e-3)
outside = ldgpu.Outside(ldgpu.Disc(x=-1e-3, z=22.5e-3, radius=12e-3))
scores = ldgpu.score(images, disc, outside, speckle=disc)
print(scores[["method", "gcnr", "gcnr_low", "gcnr_high", "floor", "contrast_db"]].round(3))
