"""What was learned of an aircraft, as it is stored in a model and embedded in a policy."""

import math
from typing import Annotated

import msgspec

from flightctl.maths import Vector
from flightctl.model.curve import Curve, Curves
from flightctl.model.predict import INPUT_COUNT, OUTPUTS, LocalModels, Shares
from flightctl.state import STEP_S, State, Sticks, attitude_of

LONGEST_DELAY_STEPS = 15
MOST_ANCHORS = 64  # Each costs the flight loop time. Learning places at most 12.
ENVELOPE = ("u_mps", "v_mps", "w_mps", "roll_rad", "pitch_rad", "p_radps", "q_radps", "r_radps")

Positive = Annotated[float, msgspec.Meta(gt=0)]
Speed = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]
Rows = list[list[float]]


class Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A validated part of a stored file."""


class Channel(Part, frozen=True):
    trim: Annotated[float, msgspec.Meta(ge=-1, le=1)]  # The effect that hovers, after the curve.
    delay_steps: Annotated[int, msgspec.Meta(ge=0, le=LONGEST_DELAY_STEPS)]
    centre: Annotated[float, msgspec.Meta(ge=-1, le=1)]
    dead_zone: Annotated[float, msgspec.Meta(ge=0, le=0.25)]
    expo: Annotated[float, msgspec.Meta(ge=0, le=0.8)]
    skew: Annotated[float, msgspec.Meta(ge=-0.3, le=0.3)]


class Dynamics(Part, frozen=True):
    channels: tuple[Channel, Channel, Channel, Channel]
    hover_roll_rad: float
    hover_pitch_rad: float
    lags_s: tuple[Positive, Positive, Positive, Positive, Positive]  # In the order of Lags.
    flown: dict[str, tuple[float, float]]  # The range of each of ENVELOPE in the data.
    known: dict[str, tuple[float, float]]  # The wider range within which the model is used.
    anchors_body_mps: Annotated[
        list[tuple[Speed, Speed, Speed]], msgspec.Meta(max_length=MOST_ANCHORS)
    ]
    reach_mps: Annotated[float, msgspec.Meta(ge=1e-9)]
    coefficients: list[Rows]  # By anchor, input and output.

    def __post_init__(self) -> None:
        if not self.anchors_body_mps or len(self.coefficients) != len(self.anchors_body_mps):
            raise ValueError("each anchor needs one table of coefficients")
        for table in self.coefficients:
            check_shape(table, INPUT_COUNT, len(OUTPUTS))
        if not self.flown.keys() == self.known.keys() == set(ENVELOPE):
            raise ValueError(f"the envelope needs a range for each of {', '.join(ENVELOPE)}")

    @property
    def curves(self) -> Curves:
        a, b, c, d = (Curve(one.centre, one.dead_zone, one.expo, one.skew) for one in self.channels)
        return a, b, c, d

    @property
    def trim(self) -> Sticks:
        a, b, c, d = (channel.trim for channel in self.channels)
        return a, b, c, d

    @property
    def local_models(self) -> LocalModels:
        return LocalModels(self.anchors_body_mps, self.reach_mps, self.coefficients)

    def hover(self, position_ned_m: Vector, heading_rad: float) -> State:
        attitude = attitude_of(self.hover_roll_rad, self.hover_pitch_rad, heading_rad)
        return State(position_ned_m, attitude, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


def shares_of(lags_s: tuple[float, ...]) -> Shares:
    a, b, c, d, e = (-math.expm1(-STEP_S / lag_s) for lag_s in lags_s)
    return a, b, c, d, e


def check_shape(table: Rows, rows: int, columns: int) -> None:
    if len(table) != rows or any(len(row) != columns for row in table):
        raise ValueError(f"a table must have {rows} rows of {columns} numbers")
