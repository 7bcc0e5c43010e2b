"""An observation's named fields."""

import math
from dataclasses import dataclass

import numpy as np

from .compiler import Array


@dataclass(frozen=True)
class Field:
    """Numbers from 0 to `high`. An axis of seats starts at the observer and follows the order of turns."""

    name: str
    shape: int | tuple[int, ...]
    meaning: str
    high: float | tuple[int, ...] = 1  # a tuple runs along the last axis
    whole: bool = True

    @property
    def size(self) -> int:
        return self.shape if isinstance(self.shape, int) else math.prod(self.shape)


class Layout:
    """Fields laid end to end in one flat vector."""

    def __init__(self, *fields: Field) -> None:
        self.fields = fields
        self.slices: dict[str, slice] = {}
        self.size = 0
        for field in fields:
            self.slices[field.name] = slice(self.size, self.size + field.size)
            self.size += field.size
        self.high: Array = np.concatenate([np.full(f.shape, f.high, np.float32).ravel() for f in fields])
        self.fits_int8 = all(field.whole for field in fields) and bool(self.high.max() <= 127)

    def __getitem__(self, name: str) -> slice:
        return self.slices[name]

    def starts(self) -> dict[str, int]:
        """Where each field starts."""
        return {name: place.start for name, place in self.slices.items()}

    def sizes(self) -> dict[str, int]:
        """What a stored agent remembers of the layout that it was made for."""
        return {field.name: field.size for field in self.fields}
