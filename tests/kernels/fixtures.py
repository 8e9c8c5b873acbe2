"""The fixtures that put a test on a GPU, real or emulated. README.md describes them."""

import pytest

from ldgpu.backends.cuda import runtime
from tests.kernels.stand_in import machine, modules


def pytest_configure(config):
    config.addinivalue_line("markers", "cuda: runs on a GPU if there is one, or else emulated")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cuda" in getattr(item, "fixturenames", ()):
            item.add_marker("cuda")


@pytest.fixture
def emulated(monkeypatch):
    """The stand-in for CuPy, even beside a real GPU, with `counters` and `set_free_memory`."""
    machine.MACHINE.reset()
    monkeypatch.setattr(runtime, "import_module", modules.cupy)
    return modules.cupy()


@pytest.fixture
def cuda(request):
    """Makes the device "cuda" work, and gives CuPy or, without a GPU, its stand-in."""
    if "emulated" in request.fixturenames or not runtime.device_count():
        return request.getfixturevalue("emulated")
    return runtime.cupy()


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    """The name of each device in turn."""
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    return request.param
