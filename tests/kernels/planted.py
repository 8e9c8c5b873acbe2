"""Launching the kernels of planted.cu through the product's own code."""

from pathlib import Path
from unittest import mock

from ldgpu.backends.cuda import runtime

_CODE = Path(__file__).with_suffix(".cu").read_text()


def launch(kernel, grid, block, *arguments, shared_bytes=0):
    with mock.patch.object(runtime, "source", lambda file: _CODE):
        runtime.launch("planted.cu", kernel, grid, block, *arguments, shared_bytes=shared_bytes)
