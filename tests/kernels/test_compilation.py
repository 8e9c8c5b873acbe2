import ast
from importlib import resources

import pytest

from ldgpu.backends.cuda import runtime
from tests.kernels.compilation import ARCHITECTURES, CompileError, compile_source
from tests.kernels.emulator.building import build_library
from tests.kernels.sources import instances, kernel_files


def public_functions(device, topic):
    """Names and parameters, read from the text so that Numba is not started."""
    text = resources.files(f"ldgpu.backends.{device}").joinpath(topic).read_text(encoding="utf-8")
    return {
        node.name: (
            [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)],
            {argument.arg for argument in node.args.kwonlyargs},
        )
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
    }


def topics():
    names = {file.name for file in resources.files("ldgpu.backends.cuda").iterdir()}
    support = {"__init__.py", "device.py", "per_pixel.py", "runtime.py"}
    return sorted(name for name in names - support if name.endswith(".py"))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("file", kernel_files())
def test_every_kernel_compiles_and_keeps_its_variables_in_registers(file, architecture):
    kernels = compile_source(runtime.source(file), architecture)
    assert kernels
    local_bytes = {name: (k.stack_frame, k.spills) for name, k in kernels.items()}
    assert local_bytes == dict.fromkeys(kernels, (0, 0))


@pytest.mark.parametrize("file", kernel_files())
def test_every_kernel_can_be_emulated(file):
    code = runtime.source(file)
    assert list(build_library(code).kernels) == instances(code)


@pytest.mark.parametrize("topic", topics())
def test_both_devices_offer_the_same_loops(topic):
    shared = public_functions("cpu", topic)
    if topic == "echoes.py":
        del shared["responses"]  # the skeleton is always found on the host
    assert public_functions("cuda", topic) == shared


def test_the_products_kernels_and_loops_are_found():
    assert "focus.cu" in kernel_files()
    assert "focusing.py" in topics()


def test_plain_kernels_are_found_and_templates_are_declared():
    code = """
    // Instances: tile<1,float>, tile<4, Pair<int>>
    // Instances: tile<8, float>
    template <int N, class T>
    __global__ void __launch_bounds__(threads(N), 2) tile(T* out) {}
    // __global__ void remark() {}
    template <class T> __device__ T twice(T x) { return x + x; }
    extern "C" __global__ __launch_bounds__(64) void plain(int n) {}
    """
    assert instances(code) == ["tile<1, float>", "tile<4, Pair<int>>", "tile<8, float>", "plain"]


def test_a_template_without_instances_cannot_go_untested():
    with pytest.raises(ValueError, match="// Instances: forgotten"):
        instances("template <int N> __global__ void forgotten() {}")


def test_a_host_header_does_not_compile():
    with pytest.raises(CompileError, match="vector"):
        compile_source("#include <vector>\n__global__ void empty() {}", "sm_90")


def test_local_memory_spills_and_wide_loads_are_reported_for_each_kernel():
    code = """
    __global__ void copy(const float4* in, float4* out) { out[threadIdx.x] = in[threadIdx.x]; }
    __global__ void indexed(float* x, int n) {
        float table[64];
        for (int i = 0; i < n; ++i) table[i] = x[i];
        x[0] = table[int(x[1])];
    }
    __global__ void __launch_bounds__(1024) crowded(volatile float* x) {
        __shared__ float staged[100];
        float kept[96];
        for (int i = 0; i < 96; ++i) kept[i] = x[i];
        staged[threadIdx.x] = x[0];
        __syncthreads();
        for (int i = 0; i < 96; ++i) x[i] = kept[95 - i] + staged[7];
    }
    """
    copy, indexed, crowded = compile_source(code, "sm_90").values()
    assert (copy.stack_frame, copy.spills, copy.static_shared) == (0, 0, 0)
    assert ".v4." in copy.ptx
    assert (indexed.stack_frame, indexed.spills) == (256, 0)
    assert crowded.spills > 0
    assert (crowded.registers, crowded.static_shared) == (64, 400)
    assert ".v4." not in crowded.ptx
