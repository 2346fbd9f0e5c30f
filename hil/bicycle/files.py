"""Saved agents, and recorded rides."""

from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from flightctl.arrays import Array
from flightctl.files import Stored, read_stored
from hil.bicycle.riders import COLUMNS, GAINS, NO_TILE, STEP, TABLE, Track
from hil.bicycle.tasks import ENDINGS, Course

VERSION = 1
Seed = Annotated[int, Meta(ge=0, lt=2**32)]
Number = Annotated[float, Meta(ge=-1e100, le=1e100)]


class Checkpoint(Struct, frozen=True):
    after: Annotated[int, Meta(ge=0)]  # Learning episodes, or evaluations.
    ride_seed: Seed  # Of the ride that judged it.
    rows: dict[Annotated[int, Meta(ge=0, lt=NO_TILE)], list[Number]]  # Those that are not zero.

    @classmethod
    def of(cls, after: int, weights: Array, ride_seed: int) -> "Checkpoint":
        used = np.flatnonzero(weights.any(axis=1))
        return cls(after, ride_seed, {int(row): weights[row].tolist() for row in used})


class Agent(Stored, frozen=True, kw_only=True):
    format: str = "flightctl bicycle agent"
    version: int = VERSION
    course: Course
    seed: int
    checkpoints: Annotated[list[Checkpoint], Meta(min_length=1, max_length=100)]

    def __post_init__(self) -> None:
        height, width = self.shape
        for checkpoint in self.checkpoints:
            if any(at >= height or len(row) != width for at, row in checkpoint.rows.items()):
                raise ValueError(f"its weights do not fit {height} rows of {width}")

    @property
    def shape(self) -> tuple[int, int]:
        return GAINS if self.course.task == "kilometre" else TABLE

    def weights(self, checkpoint: int = -1) -> Array:
        weights = np.zeros(self.shape)
        for at, row in self.checkpoints[checkpoint].rows.items():
            weights[at] = row
        return weights


class Ride(Stored, frozen=True, kw_only=True):
    format: str = "flightctl bicycle ride"
    version: int = VERSION
    course: Course
    seed: Seed  # Of the noise.
    ending: str
    columns: dict[str, Annotated[list[Number], Meta(min_length=1)]]

    def __post_init__(self) -> None:
        if self.ending not in ENDINGS:
            raise ValueError(f"its ending is none of {', '.join(ENDINGS)}")
        if self.columns.keys() != set(COLUMNS) or len(set(map(len, self.columns.values()))) > 1:
            raise ValueError(f"it needs columns of one length, named {', '.join(COLUMNS)}")

    @property
    def track(self) -> Track:
        return np.column_stack([self.columns[name] for name in COLUMNS]).view(STEP)[:, 0]


def read_agent(path: Path) -> Agent:
    return read_stored(path, Agent, "bicycle agent", VERSION, "bicycle balance -o AGENT")


def read_ride(path: Path) -> Ride:
    return read_stored(path, Ride, "bicycle ride", VERSION, "bicycle play --record RIDE")
