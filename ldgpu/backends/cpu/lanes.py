"""SIMD vectors for Numba, which cannot vectorize table look-ups by itself.

A `Lanes` value is an LLVM vector of any width; LLVM splits it over the machine's registers.
Arithmetic and comparisons work lane by lane. A number, or a narrower vector, is repeated to fit.
Nothing here checks bounds.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

WIDTH = 16
"""Pixels to a vector: one AVX-512 register of float32."""

PAIRS = 2 * WIDTH
"""Floats in as many complex numbers."""

intrinsic: Any = extending.intrinsic  # untyped, as it takes the first argument away

_I32 = ir.IntType(32)
Typed = tuple[Any, Callable[..., Any]] | None  # an intrinsic's signature and its code generator


class Lanes(types.Type):
    """The Numba type of a vector."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _pick(builder: Any, first: Any, second: Any, order: Iterable[int]) -> Any:
    mask = list(order)
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(mask))(mask))


def _fit(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    """Repeat a number or a narrower vector until it is as wide as `wanted`."""
    if not isinstance(given, Lanes):
        value = context.cast(builder, value, given, wanted.dtype)
        value = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _I32(0))
    return _pick(builder, value, value, (lane % value.type.count for lane in range(wanted.width)))


def _widest(*operands: Any) -> Lanes:
    return max((item for item in operands if isinstance(item, Lanes)), key=lambda v: v.width)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _suffix(lanes: Lanes) -> str:
    return f"v{lanes.width}f{lanes.dtype.bitwidth}"


# Memory


@intrinsic
def pointer(typing: Any, array: Any) -> Typed:
    """The first number of a C-contiguous array; of a complex one, its first real part."""
    result = types.CPointer(getattr(array.dtype, "underlying_float", array.dtype))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.bitcast(data, context.get_value_type(result))

    return (result(array), generate) if array.layout == "C" else None


def _address(builder: Any, start: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(start, [offset]), vector.as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, start: Any, offset: Any, width: Any) -> Typed:
    """`width` numbers, a constant, from `offset` numbers past a pointer."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    result = Lanes(start.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(builder, arguments[0], arguments[1], context.get_value_type(result))
        return builder.load(address, align=4)

    return result(start, types.intp, width), generate


@intrinsic
def store(typing: Any, start: Any, offset: Any, value: Any) -> Typed:
    """Write a vector at `offset` numbers past a pointer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _address(builder, arguments[0], arguments[1], arguments[2].type), align=4
        )

    return types.void(start, types.intp, value), generate


@intrinsic
def prefetch(typing: Any, start: Any, offset: Any) -> Typed:
    """Start moving a cache line to the first-level cache. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(builder, arguments[0], arguments[1], ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))

    return types.void(start, types.intp), generate


@intrinsic
def gather_pairs(typing: Any, start: Any, offset: Any, index: Any) -> Typed:
    """For each whole-valued lane i of `index`, the two floats from ``offset + i``, end to end."""
    result = Lanes(types.float32, 2 * index.width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        origin = builder.gep(arguments[0], [arguments[1]])
        whole = builder.fptosi(arguments[2], ir.VectorType(_I32, index.width))
        pairs = ir.VectorType(ir.DoubleType(), index.width)(None)
        for lane in map(_I32, range(index.width)):
            step = builder.zext(builder.extract_element(whole, lane), ir.IntType(64))
            pair = builder.load(_address(builder, origin, step, ir.DoubleType()), align=4)
            pairs = builder.insert_element(pairs, pair, lane)
        return builder.bitcast(pairs, context.get_value_type(result))

    return result(start, types.intp, index), generate


# Moving lanes


def _shuffle(order: Callable[[int], Iterable[int]]) -> Any:
    """An intrinsic that takes lanes from one vector, in the order given for its width."""

    def shuffle(typing: Any, vector: Any) -> Typed:
        mask = list(order(vector.width))

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _pick(builder, arguments[0], arguments[0], mask)

        return Lanes(vector.dtype, len(mask))(vector), generate

    return intrinsic(shuffle)


evens = _shuffle(lambda width: range(0, width, 2))
odds = _shuffle(lambda width: range(1, width, 2))
low = _shuffle(lambda width: range(width // 2))
high = _shuffle(lambda width: range(width // 2, width))
swap_pairs = _shuffle(lambda width: (lane ^ 1 for lane in range(width)))
interleave = _shuffle(lambda width: (lane // 2 + lane % 2 * width // 2 for lane in range(width)))


@intrinsic
def join(typing: Any, first: Any, second: Any) -> Typed:
    """Two vectors of one width, end to end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _pick(builder, arguments[0], arguments[1], range(2 * first.width))

    return Lanes(first.dtype, 2 * first.width)(first, second), generate


def _has_avx512(context: Any) -> bool:
    return "+avx512dq" in context.codegen().magic_tuple()[2].split(",")


@intrinsic
def can_permute(typing: Any) -> Typed:
    """Whether `permute` exists on this machine. It is a constant in the compiled code."""
    return types.boolean(), lambda context, *_: ir.IntType(1)(_has_avx512(context))


@intrinsic(prefer_literal=True)
def permute(typing: Any, table: Any, index: Any, step: Any) -> Typed:
    """``table[int(index) + step]`` for 16 or 32 floats, in one AVX-512 instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not _has_avx512(context):
            return arguments[1]  # unreachable behind can_permute()
        integers = ir.VectorType(_I32, WIDTH)
        whole = builder.fptosi(arguments[1], integers)
        whole = builder.add(whole, integers([step.literal_value] * WIDTH))
        if table.width == WIDTH:
            name = "llvm.x86.avx512.permvar.sf.512"
            return _call(builder, name, arguments[1].type, arguments[0], whole)
        halves = (range(WIDTH), range(WIDTH, PAIRS))
        first, second = (_pick(builder, arguments[0], arguments[0], half) for half in halves)
        name = "llvm.x86.avx512.vpermi2var.ps.512"
        return _call(builder, name, arguments[1].type, first, whole, second)

    return index(table, index, step), generate


@intrinsic
def fraction(typing: Any, vector: Any) -> Typed:
    """16 float32 lanes less their floor: one instruction with AVX-512, which LLVM does not find."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = arguments[0]
        if not _has_avx512(context):
            return builder.fsub(value, _call(builder, "llvm.floor.v16f32", value.type, value))
        downwards, every_lane, quietly = _I32(9), ir.IntType(16)(-1), _I32(4)
        name = "llvm.x86.avx512.mask.reduce.ps.512"
        return _call(builder, name, value.type, value, downwards, value, every_lane, quietly)

    return vector(vector), generate


# Arithmetic


def _lanewise(emit: Callable[..., Any], *, compares: bool = False) -> Any:
    def operation(typing: Any, left: Any, right: Any) -> Typed:
        common = _widest(left, right)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, (left, right), strict=True)
            return emit(builder, *(_fit(context, builder, *pair, common) for pair in pairs))

        return (Lanes(types.boolean, common.width) if compares else common)(left, right), generate

    return intrinsic(operation)


def _bind(operation: Any, *symbols: Any) -> None:
    def apply(left: Any, right: Any) -> Any:
        return operation(left, right)

    def choose(left: Any, right: Any) -> Any:
        return apply if isinstance(left, Lanes) or isinstance(right, Lanes) else None

    for symbol in symbols:
        overload(symbol)(choose)


_FUSED = ("contract",)  # lets a product and a sum become one instruction
_bind(_lanewise(lambda b, x, y: b.fadd(x, y, flags=_FUSED)), operator.add, operator.iadd)
_bind(_lanewise(lambda b, x, y: b.fsub(x, y, flags=_FUSED)), operator.sub, operator.isub)
_bind(_lanewise(lambda b, x, y: b.fmul(x, y, flags=_FUSED)), operator.mul, operator.imul)
_bind(_lanewise(lambda b, x, y: b.fdiv(x, y)), operator.truediv)
_bind(_lanewise(lambda b, x, y: b.fcmp_ordered(">", x, y), compares=True), operator.gt)
_bind(_lanewise(lambda b, x, y: b.fcmp_ordered(">=", x, y), compares=True), operator.ge)
maximum = _lanewise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
minimum = _lanewise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))


@intrinsic
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Typed:
    """Float32 lanes from `chosen` where `condition` holds, and from `otherwise` elsewhere."""
    result = Lanes(types.float32, condition.width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments[1:], (chosen, otherwise), strict=True)
        return builder.select(arguments[0], *(_fit(context, builder, *p, result) for p in pairs))

    return result(condition, chosen, otherwise), generate


@intrinsic(prefer_literal=True)
def full(typing: Any, value: Any, width: Any) -> Typed:
    """`width` float32 lanes of one value."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    result = Lanes(types.float32, width.literal_value)
    return result(value, width), lambda c, b, _, arguments: _fit(c, b, arguments[0], value, result)


@intrinsic
def single(typing: Any, vector: Any) -> Typed:
    """Float64 lanes rounded to float32."""
    result = Lanes(types.float32, vector.width)
    return result(vector), lambda c, b, _, values: b.fptrunc(values[0], c.get_value_type(result))


def _function(name: str, *, reduces: bool = False) -> Any:
    def function(typing: Any, vector: Any) -> Typed:
        result = vector.dtype if reduces else vector

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            full_name = f"llvm.{name}.{_suffix(vector)}"
            call = _call(builder, full_name, context.get_value_type(result), arguments[0])
            call.fastmath.add("nnan")  # or a maximum would spend most of its time on NaN
            return call

        return result(vector), generate

    return intrinsic(function)


sqrt = _function("sqrt")
floor = _function("floor")
largest = _function("vector.reduce.fmax", reduces=True)
smallest = _function("vector.reduce.fmin", reduces=True)
