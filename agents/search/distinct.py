"""Many worlds show the seat to act the very same turn. An agent that uses no chance is asked about it once."""

import numpy as np

from cardgym.envs import TableBatch
from cardgym.envs.core.chance import draw
from cardgym.envs.jit.bits import mask_word
from cardgym.envs.jit.compiler import Array, RowKernel, kernel

_EMPTY = -1
_MOST_PROBES = 16  # a turn that is not found by then is asked about again, which only costs time


def distinct_turns(batch: TableBatch, rows: Array, actions: Array) -> tuple[Array, Array]:
    """One of the rows for each distinct observation, mask and action; and for each row, which of those it has."""
    slots = np.full(4 << len(rows).bit_length(), _EMPTY, np.int32)
    (firsts, alike, hashes), found = np.empty((3, len(rows)), np.int64), np.zeros(1, np.int64)
    _look_up(len(rows), rows, batch.obs.view(np.int8), batch.mask, actions, slots, hashes, firsts, alike, found)
    return firsts[: found[0]], alike


@kernel
def _differ(one: Array, other: Array) -> bool:
    bits = np.int8(0)
    for at in range(len(one)):
        bits = np.int8(bits | (one[at] ^ other[at]))
    return bool(bits)


@RowKernel
def _look_up(
    i: int, rows: Array, obs: Array, mask: Array, actions: Array, slots: Array, hashes: Array, firsts: Array,
    alike: Array, found: Array,
) -> None:  # fmt: skip
    """In a hash table with linear probing, on one thread. The hash sees only which bytes are zero."""
    row, code, new = rows[i], 0, found[0]
    for at in range(0, obs.shape[1], 64):
        code ^= draw(mask_word(obs[row], at), at)
    for probe in range(_MOST_PROBES):
        slot = (code + probe) & (len(slots) - 1)
        earlier = slots[slot]
        if earlier == _EMPTY:
            slots[slot] = new
            break
        other = firsts[earlier]
        may_be = hashes[earlier] == code and actions[other] == actions[row]
        if may_be and not _differ(obs[row], obs[other]) and not _differ(mask[row], mask[other]):
            alike[i] = earlier
            return
    alike[i], firsts[new], hashes[new], found[0] = new, row, code, new + 1
