"""Fixtures that the whole suite shares."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from ldgpu.cli.app import main

pytest_plugins = ["tests.kernels.fixtures"]

settings.register_profile("ldgpu", derandomize=True, database=None, deadline=None, max_examples=25)
settings.load_profile("ldgpu")


def pytest_configure(config):
    """Workers inherit this. BLAS threads spin as they wait, which starves other workers."""
    if getattr(config.option, "numprocesses", None):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def public_data():
    """The folder of other people's files, which is kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public test files are not in ../shared/data")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs ``ldgpu`` with the given arguments, in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
