"""Arrays whose last axis is a block of WIDTH scenarios, which compiled code flies at once."""

import numpy as np
from numpy.typing import NDArray

from flightctl.arrays import Array
from flightctl.maths import Vector
from flightctl.state import Sticks
from hil.compiler.lanes import WIDTH, load, store

Singles = NDArray[np.float32]


def in_blocks(values: Array) -> Singles:
    """Move the last axis, of scenarios, into blocks and lanes. Spare lanes repeat scenarios."""
    count = values.shape[-1]
    blocks = np.arange(-(-count // WIDTH) * WIDTH).reshape(-1, WIDTH) % count
    return np.ascontiguousarray(np.moveaxis(values[..., blocks], -2, 0), np.float32)


def from_blocks(blocks: Singles) -> Array:
    """The inverse of `in_blocks`, with the spare lanes left in."""
    return np.concatenate(blocks, axis=-1, dtype=float)


def room_for(*shape: int) -> Singles:
    return np.empty((*shape, WIDTH), np.float32)


def three(rows: Singles, first: int) -> Vector:
    return load(rows, first), load(rows, first + 1), load(rows, first + 2)


def four(rows: Singles, first: int) -> Sticks:
    return three(rows, first) + (load(rows, first + 3),)


def unload(values: tuple[float, ...], rows: Singles) -> None:
    for row in range(len(values)):
        store(rows, row, values[row])
