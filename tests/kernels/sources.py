"""The kernels in a source text, and a cache for what is built from it."""

import fcntl
import hashlib
import os
import re
import tempfile
from importlib import resources
from pathlib import Path

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAUNCH_BOUNDS = re.compile(r"__launch_bounds__\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_KERNEL = re.compile(r"([^;{}]*)\b__global__\b[^(]*?(\w+)\s*\(")
_INSTANCE = re.compile(r"\w+<(?:[^<>]|<[^<>]*>)*>")


def kernel_files():
    """The names of the product's ``.cu`` files."""
    names = (file.name for file in resources.files("ldgpu.kernels").iterdir())
    return sorted(name for name in names if name.endswith(".cu"))


def instances(code):
    """Every plain kernel, and every template instance on an ``// Instances:`` line."""
    lines = re.findall(r"^\s*// Instances:(.*)$", code, re.MULTILINE)
    names = [spelling(name) for line in lines for name in _INSTANCE.findall(line)]
    for head, kernel in _KERNEL.findall(_LAUNCH_BOUNDS.sub("", _COMMENT.sub("", code))):
        if not re.search(r"\btemplate\b", head):
            names.append(kernel)
        elif not any(name.startswith(f"{kernel}<") for name in names):
            raise ValueError(f"The template {kernel} needs a line `// Instances: {kernel}<...>`.")
    return list(dict.fromkeys(names))


def spelling(name):
    """An instance's name with regular spaces, so that ``f<1,2>`` and ``f<1, 2>`` are the same."""
    return re.sub(r"\s*([<>,])\s*", r"\1", name.strip()).replace(",", ", ")


def cached(build, *key):
    """The folder that ``build(folder)`` filled for this key, in this process or in any other."""
    root = Path(tempfile.gettempdir()) / f"ldgpu-kernel-tests-{os.getuid()}"
    root.mkdir(mode=0o700, exist_ok=True)
    if root.stat().st_uid != os.getuid():
        raise PermissionError(f"{root} belongs to another user. Set TMPDIR to another folder.")
    folder = root / hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            build(folder)
            (folder / "complete").touch()
    return folder
