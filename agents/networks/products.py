"""A network's products as kernels: a layer, and the scores of actions that have features.

About two thirds of a trained layer's inputs are zero: most features are flags, and most ReLUs are off. Skipping
those is about twice as fast as a matrix product, and a row's result does not depend on the rest of its batch.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cardgym.envs.jit.bits import count_bits, mask_word
from cardgym.envs.jit.compiler import Array, RowKernel, kernel
from cardgym.envs.jit.interpreter import STAND_INS
from cardgym.envs.jit.numba_internals import check_bounds, counted_loop, stack_variable

_LANES, _VECTORS = 16, 4
TILE = _LANES * _VECTORS  # so many sums stay in registers
ROWS = 32  # that go through a tile together
_CACHE_LINE = 64  # bytes
_I32 = ir.IntType(32)
SLACK = 8
_SET_BITS = np.argsort((~np.arange(256)[:, None] >> np.arange(8)) & 1, axis=1, kind="stable").astype(np.int32)


def in_tiles(rows: Array) -> Array:
    """A matrix as tiles `(tiles, rows, TILE)` of its columns, filled up with zeros, and aligned to cache lines."""
    tiles = np.pad(rows, [(0, 0), (0, -rows.shape[1] % TILE)]).reshape(len(rows), -1, TILE).swapaxes(0, 1)
    room = np.empty(tiles.nbytes + _CACHE_LINE, np.uint8)
    aligned: Array = np.ndarray(tiles.shape, rows.dtype, room, offset=-room.ctypes.data % _CACHE_LINE)
    aligned[:] = tiles
    return aligned


class SparseLayer:
    """A linear layer, perhaps with a ReLU. Its outputs are computed a tile at a time, for a few rows together.

    So it keeps each tile's weights in one piece, a row for each input and then the bias, which stays in the cache.
    """

    def __init__(self, weight: Array, bias: Array, relu: bool) -> None:
        self._floor = np.float32(0 if relu else -np.inf)
        self._tiles = in_tiles(np.vstack([weight.T, bias]).astype(np.float32))

    def __call__(self, inputs: Array) -> Array:
        """From rows with a number for each input or more, to rows that zeros fill up to a whole tile."""
        tiles, inputs = self._tiles, np.require(inputs, np.float32, ["C", "W"])
        outputs = np.empty((len(inputs), len(tiles) * TILE), np.float32)
        places, counts = np.empty((ROWS, tiles.shape[1] + SLACK), np.int32), np.empty(ROWS, np.int64)
        multiply_rows(math.ceil(len(inputs) / ROWS), tiles, self._floor, inputs, places, counts, outputs)
        return outputs


@intrinsic
def _sum_tile(typing: Any, tile: Any, inputs: Any, places: Any, outputs: Any) -> Any:
    """As `_sum_tile_in_python`. Left to itself, the compiler would keep the sums in memory."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        tile, inputs, places, outputs = arguments_of(context, builder, signature, values)
        vector = ir.VectorType(ir.FloatType(), _LANES)

        def vectors(array: Any, row: Any) -> list[Any]:
            start = builder.bitcast(array.data, ir.ArrayType(vector, _VECTORS).as_pointer())
            return [builder.gep(start, [row, _I32(number)]) for number in range(_VECTORS)]

        sums = [stack_variable(builder, builder.load(bias, align=4)) for bias in vectors(tile, inputs.nitems)]
        with counted_loop(builder, places.nitems) as loop:
            place = builder.load(builder.gep(places.data, [loop.index]))
            factors = in_every_lane(builder, builder.load(builder.gep(inputs.data, [place])), vector)
            for total, weights in zip(sums, vectors(tile, place), strict=True):
                product = builder.fmul(factors, builder.load(weights, align=4), flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for total, part in zip(sums, vectors(outputs, _I32(0)), strict=True):
            builder.store(builder.load(total), part, align=4)

    return types.void(tile, inputs, places, outputs), generate


def _sum_tile_in_python(tile: Array, inputs: Array, places: Array, outputs: Array) -> None:
    for column in range(TILE):
        outputs[column] = tile[len(inputs), column] + sum(inputs[place] * tile[place, column] for place in places)


def arguments_of(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """In an intrinsic: its arguments, of which an array has `data` and `nitems`."""
    return [
        context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, values, strict=True)
    ]


def in_every_lane(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, vector.count)(None))


@intrinsic
def _put_eight(typing: Any, row: Any, at: Any, eight: Any, added: Any) -> Any:
    """As `_put_eight_in_python`, in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (row, at, eight, added), vector = arguments_of(context, builder, signature, values), ir.VectorType(_I32, 8)
        check_bounds(context, builder, builder.add(at, at.type(7)), row.nitems)
        numbers = builder.load(builder.bitcast(eight.data, vector.as_pointer()), align=4)
        numbers = builder.add(numbers, in_every_lane(builder, builder.trunc(added, _I32), vector))
        builder.store(numbers, builder.bitcast(builder.gep(row.data, [at]), vector.as_pointer()), align=4)

    return types.void(row, types.int64, eight, types.int64), generate


def _put_eight_in_python(row: Array, at: int, eight: Array, added: int) -> None:
    for place in range(8):
        row[at + place] = eight[place] + added


@kernel
def list_nonzero(row: Array, places: Array) -> int:
    """Eight at a time, with no branch to mispredict. So `places` needs room for `SLACK` more than the row has."""
    count = 0
    for at in range(0, len(row), 64):
        word = mask_word(row, at)
        for first in range(0, 64, 8):
            flags = (word >> first) & 0xFF
            _put_eight(places, count, _SET_BITS[flags], at + first)
            count += count_bits(flags)
    return count


@RowKernel
def multiply_rows(
    group: int, tiles: Array, floor: float, inputs: Array, places: Array, counts: Array, outputs: Array
) -> None:
    """For one group of rows. All groups share `places` and `counts` as scratch, so this takes one thread."""
    first, size = group * ROWS, tiles.shape[1] - 1
    rows = min(ROWS, len(inputs) - first)
    for row in range(rows):
        counts[row] = list_nonzero(inputs[first + row, :size], places[row])
    for tile in range(len(tiles)):
        for row in range(rows):
            out = outputs[first + row, tile * TILE : (tile + 1) * TILE]
            _sum_tile(tiles[tile], inputs[first + row, :size], places[row, : counts[row]], out)
            for column in range(TILE):
                out[column] = max(out[column], floor)


@intrinsic
def add_in_any_order(typing: Any, total: Any, term: Any) -> Any:
    """An addition that lets the compiler keep a long sum in a vector's lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fadd(*values, flags=["reassoc"])

    return types.float32(types.float32, types.float32), generate


@RowKernel
def score_actions(i: int, starts: Array, per_action: Array, weights: Array, scores: Array) -> None:
    """Each legal action's features times its turn's weights."""
    for legal in range(starts[i], starts[i + 1]):
        total = np.float32(0)
        for k in range(per_action.shape[1]):
            total = add_in_any_order(total, np.float32(per_action[legal, k]) * weights[i, k])
        scores[legal] = total


STAND_INS |= {_sum_tile: _sum_tile_in_python, _put_eight: _put_eight_in_python}
STAND_INS |= {add_in_any_order: lambda total, term: total + term}
