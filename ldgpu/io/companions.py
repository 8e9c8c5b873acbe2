"""Grids and regions that come in files of their own."""

from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.regions import Disc
from ldgpu.io import picmus
from ldgpu.io.containers import open_tree
from ldgpu.io.image_files import find_images
from ldgpu.io.outputs import AnyPath


def read_grid(path: AnyPath) -> AnyGrid:
    """The grid of a PICMUS scan file, or of any image file that states one."""
    with open_tree(path) as root:
        if grid := picmus.read_grid(root):
            return grid
        if found := find_images(root):
            return found[1].grid
        raise InputError("It is neither a PICMUS scan nor an image file that states its grid.")


def read_cysts(path: AnyPath) -> list[Disc]:
    """The cysts of a PICMUS phantom file, at their full size."""
    with open_tree(path) as root:
        if cysts := picmus.read_cysts(root):
            return cysts
        raise InputError("It is not a PICMUS phantom file with cysts.")
