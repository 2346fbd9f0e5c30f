"""A number type for numba that holds one value for each of 16 scenarios.

Code written for floats compiles for it unchanged, and each operation becomes one vector
instruction, or a few on a processor with narrower registers. Such code cannot branch on a value:
it has arithmetic, `abs`, `min`, `max` and `** 0.5`, and a comparison gives 1.0 or 0.0. With
`table[int(x)]`, each scenario reads its own row of a table that is WIDTH wide.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic, lower_cast, models, overload, register_model

WIDTH = 16
_VECTOR, _QUAD = (ir.VectorType(ir.FloatType(), count) for count in (WIDTH, 4))
_INDEX = ir.IntType(32)
_FUSE = ("contract",)
_INLINE = partial(overload, jit_options={"forceinline": True})


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")

    def unify(self, typingctx: Any, other: types.Type) -> types.Type | None:
        return self if isinstance(other, types.Float) else None


_LANES = _Lanes()


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, _VECTOR)


@lower_cast(types.Number, _Lanes)
def _broadcast(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    if given == _LANES:
        return value
    return _repeated(builder, context.cast(builder, value, given, types.float32))


def _shuffled(builder: Any, a: Any, b: Any, picks: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, len(picks))(list(picks)))


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(ir.Undefined), value, _INDEX(0))
    return _shuffled(builder, first, first, [0] * WIDTH)


def _applies(*operands: types.Type) -> bool:
    return _LANES in operands and all(isinstance(x, _Lanes | types.Number) for x in operands)


def _binary(emit: Callable[[Any, Any, Any], Any], *functions: Any) -> None:
    @intrinsic
    def apply(typingctx: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(signature.args, values, strict=True)
            return emit(builder, *(_broadcast(context, builder, t, _LANES, v) for t, v in pairs))

        return _LANES(a, b), generate

    for function in functions:
        _INLINE(function)(lambda a, b: (lambda a, b: apply(a, b)) if _applies(a, b) else None)


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, [value])


def _compare(symbol: str) -> Callable[[Any, Any, Any], Any]:
    one, zero = _VECTOR([1.0] * WIDTH), _VECTOR([0.0] * WIDTH)
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), one, zero)


def _pick(symbol: str) -> Callable[[Any, Any, Any], Any]:
    # As in Python, the first operand stays unless the second beats it. NaN beats nothing.
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, b, a), b, a)


def _root(builder: Any, base: Any, exponent: Any) -> Any:
    """`** 0.5`. Any other power gives NaN; for a constant exponent the test costs nothing."""
    is_half = builder.fcmp_ordered("==", exponent, _VECTOR([0.5] * WIDTH))
    return builder.select(is_half, _call(builder, "sqrt", base), _VECTOR([float("nan")] * WIDTH))


_binary(lambda builder, a, b: builder.fadd(a, b, flags=_FUSE), operator.add, operator.iadd)
_binary(lambda builder, a, b: builder.fsub(a, b, flags=_FUSE), operator.sub, operator.isub)
_binary(lambda builder, a, b: builder.fmul(a, b, flags=_FUSE), operator.mul, operator.imul)
_binary(lambda builder, a, b: builder.fdiv(a, b, flags=("arcp",)), operator.truediv)
_binary(_root, operator.pow)
_binary(_compare("<"), operator.lt)
_binary(_compare(">"), operator.gt)
_binary(_pick("<"), min)
_binary(_pick(">"), max)
_INLINE(operator.neg)(lambda x: (lambda x: x * -1.0) if x == _LANES else None)
_INLINE(abs)(lambda x: (lambda x: max(x, -x)) if x == _LANES else None)


@intrinsic
def _truncated(typingctx: Any, x: Any) -> Any:
    return _LANES(x), lambda context, builder, signature, values: _call(builder, "trunc", values[0])


def _joined(builder: Any, parts: list[Any]) -> Any:
    if not (half := len(parts) // 2):
        return parts[0]
    a, b = _joined(builder, parts[:half]), _joined(builder, parts[half:])
    return _shuffled(builder, a, b, range(2 * a.type.count))


def _transposed(builder: Any, quads: list[Any]) -> list[Any]:
    """From four numbers of each lane to four vectors. Any processor shuffles quickly in fours."""
    vectors = [_joined(builder, quads[i::4]) for i in range(4)]
    low = [i - i % 4 + i % 4 // 2 + i % 2 * WIDTH for i in range(WIDTH)]
    zips = low, [pick + 2 for pick in low]
    for _ in range(2):
        vectors = [_shuffled(builder, vectors[i], vectors[i + 2], z) for i in (0, 1) for z in zips]
    return vectors


@intrinsic
def _gathered(typingctx: Any, table: Any, index: Any) -> Any:
    """Each lane's row, as a tuple of columns. A lane that points outside gets the first."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = context.make_array(table)(context, builder, values[0]).shape
        count = _repeated(builder, builder.trunc(builder.extract_value(shape, 0), _INDEX))
        wanted = builder.fptosi(values[1], count.type)
        wanted = builder.select(builder.icmp_unsigned("<", wanted, count), wanted, count.type(None))
        kinds, rows = types.none(table, types.uint32), []
        for lane in range(WIDTH):
            row = builder.extract_element(wanted, _INDEX(lane))
            address = _address(context, builder, kinds, (values[0], row))
            rows.append(builder.bitcast(address, _QUAD.as_pointer()))
        columns = []
        for part in range(WIDTH // 4):
            quads = [builder.load(builder.gep(row, [_INDEX(part)]), align=4) for row in rows]
            columns += _transposed(builder, quads)
        return context.make_tuple(builder, signature.return_type, columns)

    return UniTuple(_LANES, WIDTH)(table, index), generate


_INLINE(int)(lambda x: (lambda x: _truncated(x)) if x == _LANES else None)
_INLINE(operator.getitem)(lambda a, b: (lambda a, b: _gathered(a, b)) if b == _LANES else None)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, index_type = signature.args[:2]
    if (array_type.dtype, array_type.ndim, array_type.layout) != (types.float32, 2, "C"):
        raise TypeError("lanes live in C-ordered float32 arrays of the shape (rows, WIDTH)")
    data = context.make_array(array_type)(context, builder, values[0]).data
    row = context.cast(builder, values[1], index_type, types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@intrinsic
def load(typingctx: Any, array: Any, row: Any) -> Any:
    """`load(array, row)`: one row of a float32 array of the shape (rows, WIDTH)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _LANES(array, row), generate


@intrinsic
def store(typingctx: Any, array: Any, row: Any, value: Any) -> Any:
    """`store(array, row, value)`: the inverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _broadcast(context, builder, value, _LANES, values[2])
        builder.store(lanes, _address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.none(array, row, value), generate


@intrinsic(prefer_literal=True)
def zeros(typingctx: Any, rows: Any) -> Any:
    """`zeros(rows)`: an array for `load` and `store`, which ends with the function that made it.

    It also aligns that function's stack, where a spilled register would straddle two cache lines.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.ArrayType(_VECTOR, rows.literal_value), zfill=True)
        array = context.make_array(signature.return_type)(context, builder)
        array.data = builder.bitcast(room, array.data.type)
        return array._getvalue()

    return types.float32[:, ::1](rows), generate
