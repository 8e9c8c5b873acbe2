"""Building CUDA source into a library for the CPU, with g++."""

import ctypes
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.kernels.compilation import CompileError
from tests.kernels.sources import cached, instances

_HERE = Path(__file__).parent
_COMMON = ("-std=c++17", "-shared", "-fPIC", "-fno-plt", "-fno-exceptions", f"-I{_HERE}")
_KERNEL = (
    *(
        "-O1",
        "-g1",
        "-w",
        "-fmax-errors=3",
        "-include",
        "device.h",
        "-fno-strict-aliasing",
        "-fno-math-errno",
    ),
    *("-fvisibility=hidden", "-fno-gnu-unique", "-fno-threadsafe-statics", "-fno-stack-protector"),
    # Only the instrumentation is wanted. The scheduler supplies what it calls.
    "-fsanitize=thread,alignment,bounds,integer-divide-by-zero,signed-integer-overflow",
    *("--param=tsan-instrument-func-entry-exit=0", "-nodefaultlibs", "-Wl,-z,defs"),
)
_ENTRY = """
extern "C" __attribute__((visibility("default"))) void run_{index}(void** arguments) {{
    emulator::call(&{name}, arguments);
}}
extern "C" __attribute__((visibility("default"))) int describe_{index}(const char** n, size_t* s) {{
    return emulator::describe(&{name}, n, s);
}}
"""


@dataclass(frozen=True)
class Parameter:
    """A kernel's parameter: its C++ type as g++ spells it, and its size in bytes."""

    type: str
    size: int


@dataclass(frozen=True)
class Kernel:
    """One instance of a kernel, ready to run."""

    name: str
    address: int
    parameters: tuple
    library: "Library"


class Library:
    """The kernels of one source text, loaded into this process.

    Attributes:
        kernels: By name.
        shared: The (name, address, size) of each static ``__shared__`` variable.
        constants: The (address, size) of the library's code and constant tables.
    """

    def __init__(self, folder, names):
        self._folder = folder
        self._handle = ctypes.CDLL(str(folder / "kernels.so"))
        listing = (folder / "symbols.txt").read_text()
        self.kernels = {name: self._kernel(name, index) for index, name in enumerate(names)}
        first = int(re.search(r"^(\w+) \w+ T run_0$", listing, re.MULTILINE)[1], 16)
        self._base = self.kernels[names[0]].address - first
        zeroed = re.findall(r"^(\w+) (\w+) [bB] (.+)$", listing, re.MULTILINE)
        zeroed = [(name, int(offset, 16), int(size, 16)) for offset, size, name in zeroed]
        self.constants = (self._base, min(offset for _, offset, _ in zeroed))
        self.shared = [
            (name.split("::")[-1], self._base + offset, size)
            for name, offset, size in zeroed
            if offset % (1 << 16) == 0 and not name.startswith("completed.")
        ]

    def line_at(self, return_address):
        """The line of the kernel's source that made a call, with its number."""
        offset = hex(return_address - 1 - self._base)
        places = _run("addr2line", "--inlines", "-e", self._folder / "kernels.so", offset)
        lines = (self._folder / "kernels.cpp").read_text().splitlines()
        numbers = map(int, re.findall(r"kernels\.cpp:(\d+)", places))
        found = (f"line {n}: {lines[n - 1].strip()}" for n in numbers)
        return "\n".join(line for line in found if "emulator::call" not in line)

    def _kernel(self, name, index):
        types, sizes = (ctypes.c_char_p * 256)(), (ctypes.c_size_t * 256)()
        count = self._handle[f"describe_{index}"](types, sizes)
        parameters = tuple(
            Parameter(re.search(r"T = (.*)\]", types[i].decode())[1], sizes[i])
            for i in range(count)
        )
        address = ctypes.cast(self._handle[f"run_{index}"], ctypes.c_void_p).value
        return Kernel(name, address, parameters, self)


@cache
def scheduler():
    """The library that runs grids. It has one state, so calls into it keep the GIL."""

    def build(folder):
        source, library = _HERE / "scheduler.cpp", folder / "scheduler.so"
        _run("g++", *_COMMON, "-O2", "-fcf-protection=none", source, "-o", library)

    library = ctypes.PyDLL(str(cached(build, _toolchain()) / "scheduler.so"))
    library.dynamic_shared_start.restype = ctypes.c_void_p
    return library


@cache
def build_library(code):
    """Every kernel and declared instance in `code`, from one run of g++."""
    names = instances(code)
    entries = (_ENTRY.format(index=index, name=name) for index, name in enumerate(names))
    text = _with_dynamic_shared(code) + "".join(entries)
    needs = (scheduler()._name, "-lm", "-lc", "-lgcc")

    def build(folder):
        source, library = folder / "kernels.cpp", folder / "kernels.so"
        source.write_text(text)
        _run("g++", *_COMMON, *_KERNEL, source, *needs, "-o", library)
        (folder / "symbols.txt").write_text(_run("nm", "--print-size", "--demangle", library))

    return Library(cached(build, text, _toolchain()), names)


def _with_dynamic_shared(code):
    """The one construct that no macro can express: ``extern __shared__ T name[];``."""
    code = re.sub(r"\bstatic(?=\s+__shared__)", "", code)
    return re.sub(
        r"extern\s+__shared__\s+(?:(?:__align__|alignas)\(\w+\)\s+)?([^;]+?)\s*\b(\w+)\s*\[\]\s*;",
        r"\1* const \2 = reinterpret_cast<\1*>(emulator::dynamic_shared);",
        code,
    )


@cache
def _toolchain():
    files = sorted([*_HERE.glob("*.h"), *_HERE.glob("*.cpp"), Path(__file__)])
    return _run("g++", "--version"), [file.read_text() for file in files]


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise CompileError(done.stderr)
    return done.stdout
