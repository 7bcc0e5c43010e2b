"""A layer in 16-bit integers, for playouts and rollouts, where speed counts for more than the last digits.

A row of inputs and each output's weights are scaled to one length. So no sum overflows (Cauchy-Schwarz).
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cardgym.envs.jit.compiler import Array, RowKernel, kernel
from cardgym.envs.jit.interpreter import STAND_INS
from cardgym.envs.jit.numba_internals import counted_loop, stack_variable

from .products import ROWS, SLACK, TILE, add_in_any_order, arguments_of, in_every_lane, in_tiles, list_nonzero

_LENGTH = 2**15 - 2
_LANES = 32
_TINY = np.float32(1e-20)  # so that zeros have a length


class RoundedLayer:
    """Computes what a `SparseLayer` does, to about a thousandth of its outputs' size."""

    def __init__(self, weight: Array, bias: Array, relu: bool) -> None:
        lengths = np.linalg.norm(weight, axis=1) + _TINY
        self._floor = np.float32(0 if relu else -np.inf)
        self._tiles = in_tiles(np.round(weight.T * (_LENGTH / lengths)).astype(np.int16))
        self._units_and_biases = in_tiles(np.array([lengths * 2**16 / _LENGTH**2, bias], np.float32))

    def __call__(self, inputs: Array) -> Array:
        """The inputs are contiguous rows of `int8` or `float32`."""
        tiles = self._tiles
        outputs = np.empty((len(inputs), len(tiles) * TILE), np.float32)
        scratch = (
            np.empty((2, ROWS, tiles.shape[1] + SLACK), np.int32),
            np.empty(ROWS, np.int64),
            np.empty(ROWS, np.float32),
        )
        groups = math.ceil(len(inputs) / ROWS)
        multiply_rounded(groups, tiles, self._units_and_biases, self._floor, inputs, *scratch, outputs)
        return outputs


@intrinsic
def _sum_tile(typing: Any, tile: Any, factors: Any, places: Any, ends: Any, length: Any, floor: Any, out: Any) -> Any:
    """As `_sum_tile_in_python`. The high half of a product is one instruction for 16 or 32 numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        tile, factors, places, ends, length, floor, out = arguments_of(context, builder, signature, values)
        narrow, wide, floats = (
            ir.VectorType(kind, _LANES) for kind in (ir.IntType(16), ir.IntType(32), ir.FloatType())
        )
        pairs = ir.VectorType(wide.element, _LANES // 2)

        def vectors(array: Any, vector: Any, row: Any) -> list[Any]:
            start = builder.bitcast(array.data, ir.ArrayType(vector, TILE // _LANES).as_pointer())
            return [builder.gep(start, [row, wide.element(number)]) for number in range(TILE // _LANES)]

        sums = [stack_variable(builder, narrow(None)) for _ in range(TILE // _LANES)]
        with counted_loop(builder, places.nitems) as loop:
            place = builder.load(builder.gep(places.data, [loop.index]))
            pair = builder.load(builder.gep(factors.data, [place]))
            factor = builder.sext(builder.bitcast(in_every_lane(builder, pair, pairs), narrow), wide)
            for total, weights in zip(sums, vectors(tile, narrow, place), strict=True):
                product = builder.mul(factor, builder.sext(builder.load(weights, align=2), wide))
                high_half = builder.trunc(builder.lshr(product, wide([16] * _LANES)), narrow)
                builder.store(builder.add(builder.load(total), high_half), total)
        lost = builder.fmul(builder.sitofp(places.nitems, floats.element), floats.element(0.5))
        lost, length, floor = (in_every_lane(builder, value, floats) for value in (lost, length, floor))
        first, second = wide.element(0), wide.element(1)
        columns = vectors(ends, floats, first), vectors(ends, floats, second), vectors(out, floats, first)
        for total, units, biases, part in zip(sums, *columns, strict=True):
            value = builder.fmul(builder.fadd(builder.sitofp(builder.load(total), floats), lost), length)
            value = builder.fadd(builder.fmul(value, builder.load(units, align=4)), builder.load(biases, align=4))
            builder.store(builder.select(builder.fcmp_ordered(">", value, floor), value, floor), part, align=4)

    return types.void(tile, factors, places, ends, types.float32, types.float32, out), generate


def _sum_tile_in_python(
    tile: Array, factors: Array, places: Array, ends: Array, length: float, floor: float, out: Array
) -> None:
    for column in range(TILE):
        total = sum(((factors[place] >> 16) * tile[place, column]) >> 16 for place in places)
        lost = len(places) / 2  # each product was rounded down
        out[column] = max((total + lost) * length * ends[0, column] + ends[1, column], floor)


STAND_INS[_sum_tile] = _sum_tile_in_python


@kernel
def _round_row(row: Array, factors: Array) -> Any:
    """Scale a row to 16 bits, each number in both halves of its place, which loads faster. Returns its length."""
    squares = _TINY
    for place in range(len(row)):
        squares = add_in_any_order(squares, np.float32(row[place]) * np.float32(row[place]))
    length = np.sqrt(squares)
    scale = np.float32(_LENGTH) / length
    for place in range(len(row)):
        rounded = np.int32(np.float32(row[place]) * scale)
        factors[place] = (rounded << 16) | (rounded & 0xFFFF)
    return length


@RowKernel
def multiply_rounded(
    group: int, tiles: Array, units_and_biases: Array, floor: float, inputs: Array, scratch: Array, counts: Array,
    lengths: Array, outputs: Array,
) -> None:  # fmt: skip
    """For one group of rows, on one thread."""
    first, size = group * ROWS, tiles.shape[1]
    rows, factors, places = min(ROWS, len(inputs) - first), scratch[0], scratch[1]
    for row in range(rows):
        counts[row] = list_nonzero(inputs[first + row, :size], places[row])
        lengths[row] = _round_row(inputs[first + row, :size], factors[row])
    for tile in range(len(tiles)):
        for row in range(rows):
            out = outputs[first + row, tile * TILE : (tile + 1) * TILE]
            _sum_tile(
                tiles[tile], factors[row], places[row, : counts[row]], units_and_biases[tile], lengths[row], floor, out
            )
