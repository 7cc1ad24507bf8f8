"""The innermost loop of a matrix product, which keeps a tile of sums in the processor's registers.

Python has no way to ask for that, so the loop is written in LLVM's instructions.
"""

from itertools import product
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8  # numbers in a vector register
HEIGHT, WIDTH = 6, 2 * LANES  # of the largest tile, whose sums fill 12 of the 16 registers
_NUMBER, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_NUMBER, LANES)
_READ, _SECOND_CACHE, _DATA = _INT(0), _INT(2), _INT(1)  # what kind of prefetch


@intrinsic
def add_tile(_: Any, out: Any, left: Any, right: Any, tile: Any, fetch: Any) -> Any:
    """`out += left @ right` in one tile. The three arrays' rows are contiguous float32.

    `tile` is the first row and column, the height and the width. `fetch` is an address and a
    pace: each turn asks for the memory at the address, which then moves on by that many bytes.
    """

    def write(context: Any, code: Any, signature: Any, given: Any) -> None:
        typed = zip(signature.args[:3], given, strict=False)
        arrays = [context.make_array(kind)(context, code, value) for kind, value in typed]
        row, column, height, width = cgutils.unpack_tuple(code, given[3])
        for n_rows, n_columns in product(range(1, HEIGHT + 1), (LANES, WIDTH)):
            is_high = code.icmp_signed("==", height, height.type(n_rows))
            is_wide = code.icmp_signed("==", width, width.type(n_columns))
            with code.if_then(code.and_(is_high, is_wide)):
                rows = [code.add(row, row.type(i)) for i in range(n_rows)]
                columns = [code.add(column, column.type(j)) for j in range(0, n_columns, LANES)]
                _write_loop(code, arrays, rows, columns, given[4])

    return numba.void(out, left, right, tile, fetch), write


def _write_loop(
    code: Any, arrays: list[Any], rows: list[Any], columns: list[Any], fetch: Any
) -> None:
    """For each k, `out[i, j] += left[i, k] * right[k, j]`, where j is a vector of columns."""
    (out, left, right), (ahead, pace) = arrays, cgutils.unpack_tuple(code, fetch)
    places = {(i, j): _address(code, out, i, j, _VECTOR) for i, j in product(rows, columns)}
    sums = {at: cgutils.alloca_once_value(code, code.load(places[at], align=4)) for at in places}
    with cgutils.for_range(code, code.extract_value(right.shape, 0)) as turn:
        k = turn.index
        wanted = code.inttoptr(code.add(ahead, code.mul(k, pace)), cgutils.voidptr_t)
        _call(code, "llvm.prefetch.p0", ir.VoidType(), wanted, _READ, _SECOND_CACHE, _DATA)
        vectors = {j: code.load(_address(code, right, k, j, _VECTOR), align=4) for j in columns}
        for i in rows:
            factor = _in_every_lane(code, code.load(_address(code, left, i, k, _NUMBER)))
            for j, vector in vectors.items():
                terms = factor, vector, code.load(sums[i, j])
                code.store(_call(code, f"llvm.fmuladd.v{LANES}f32", _VECTOR, *terms), sums[i, j])
    for at, place in places.items():
        code.store(code.load(sums[at]), place, align=4)


def _address(code: Any, array: Any, i: Any, j: Any, kind: Any) -> Any:
    offset = code.add(code.mul(i, code.extract_value(array.strides, 0)), code.mul(j, j.type(4)))
    return cgutils.pointer_add(code, array.data, offset, kind.as_pointer())


def _in_every_lane(code: Any, number: Any) -> Any:
    in_first = code.insert_element(_VECTOR(None), number, _INT(0))
    return code.shuffle_vector(in_first, in_first, ir.VectorType(_INT, LANES)(None))


def _call(code: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return code.call(cgutils.get_or_insert_function(code.module, kind, name), values)
