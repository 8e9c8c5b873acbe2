"""The package as a whole: its layers, its names, and an installation outside the checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import ldgpu

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_each_layer_imports_only_those_below_it():
    linter = Path(sys.executable).with_name("lint-imports")
    assert "1 kept, 0 broken" in run(linter, "--no-cache", cwd=ROOT)


@pytest.mark.parametrize("name", ldgpu.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(ldgpu, name).__doc__
    assert f"`{name}`" in (ROOT / "docs" / "python.md").read_text(encoding="utf-8")


def test_the_help_imports_nothing_heavy():
    script = (
        "import sys; from ldgpu.cli.app import build_app; build_app(); "
        "print({'h5py', 'matplotlib', 'numba', 'numpy', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert run(sys.executable, "-c", script).strip() == "set()"


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    source = tmp_path / "source"
    for folder in ("ldgpu", "kernels"):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    files = {path.relative_to(source).as_posix() for path in source.rglob("*.*")}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if name.startswith("ldgpu/")}
    assert packed == {name if name.startswith("ldgpu/") else f"ldgpu/{name}" for name in files}
