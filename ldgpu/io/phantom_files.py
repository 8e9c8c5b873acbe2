"""Lesions that come in a file of their own."""

from ldgpu.core.errors import InputError
from ldgpu.core.regions import Disc
from ldgpu.io import picmus
from ldgpu.io.containers import open_tree
from ldgpu.io.outputs import AnyPath


def read_cysts(path: AnyPath) -> list[Disc]:
    """The cysts of a PICMUS phantom file, at their full size."""
    with open_tree(path) as root:
        if cysts := picmus.read_cysts(root):
            return cysts
        raise InputError("It is not a PICMUS phantom file with cysts.")
