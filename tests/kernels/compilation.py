"""Compiling kernels with NVRTC as CuPy does, which needs neither a GPU nor a driver."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ldgpu.backends.cuda import runtime
from tests.kernels.sources import cached, instances, spelling

ARCHITECTURES = ("sm_75", "sm_90", "sm_120")
CUPY_OPTIONS = ("-ftz=true", "--device-as-default-execution-space")


class CompileError(Exception):
    """A compiler refused the source. The message is its log."""


@dataclass(frozen=True)
class Compiled:
    """What the compiler made of one kernel. Sizes are in bytes."""

    registers: int
    stack_frame: int
    spills: int
    static_shared: int
    max_threads: int
    ptx: str


def compiled(file, kernel, architecture="sm_90"):
    """One of the product's kernels, such as ``"focus<4>"`` of ``"focus.cu"``."""
    return compile_source(runtime.source(file), architecture)[spelling(kernel)]


@cache
def compile_source(code, architecture, options=runtime.OPTIONS):
    """Every kernel and declared instance in `code`, by name."""
    from cuda.bindings import nvrtc

    options = (*options, *CUPY_OPTIONS, f"-arch={architecture}", "-Xptxas=-v")

    def build(folder):
        (folder / "output.json").write_text(json.dumps(_run_nvrtc(nvrtc, code, options)))

    key = (code, options, instances(code), nvrtc.nvrtcVersion(), Path(__file__).read_text())
    symbols, log, ptx = json.loads((cached(build, *key) / "output.json").read_text())
    return {name: _summary(symbol, log, ptx) for name, symbol in symbols.items()}


def _run_nvrtc(nvrtc, code, options):
    from cuda.pathfinder import find_nvidia_header_directory

    def text(get_size, get):
        buffer = bytes(get_size(program)[1])
        get(program, buffer)
        return buffer.rstrip(b"\0").decode()

    # A hit in NVRTC's own cache would leave the assembler's report out of the log.
    options = (*options, "--no-cache", f"-I{find_nvidia_header_directory('cudart')}")
    _, program = nvrtc.nvrtcCreateProgram(code.encode(), b"kernel.cu", 0, [], [])
    try:
        names = instances(code)
        for name in names:
            nvrtc.nvrtcAddNameExpression(program, name.encode())
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
        log = text(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise CompileError(log)
        symbols = {n: nvrtc.nvrtcGetLoweredName(program, n.encode())[1].decode() for n in names}
        return symbols, log, text(nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _summary(symbol, log, ptx):
    report = log.split(f"Compiling entry function '{symbol}'")[1].split("Compiling entry")[0]
    body = re.search(rf"\.entry {symbol}\(.*?^}}$(?=\s*(\Z|^[./]|\t// \.globl))", ptx, re.S | re.M)[
        0
    ]
    bounds = re.search(r"\.maxntid (\d+)", body)

    def total(unit):
        return sum(map(int, re.findall(rf"(\d+) bytes {unit}", report)))

    return Compiled(
        registers=int(re.search(r"Used (\d+) registers", report)[1]),
        stack_frame=total("stack frame"),
        spills=total("spill"),
        static_shared=total("smem"),
        max_threads=int(bounds[1]) if bounds else 1024,
        ptx=body,
    )
