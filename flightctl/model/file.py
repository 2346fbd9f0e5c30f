"""The model file."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from flightctl.files import Stored, read_stored
from flightctl.model.dynamics import Dynamics, Part, Positive, Rows, check_shape
from flightctl.model.predict import NOISES

VERSION = 1


class Source(Part, frozen=True):
    name: str
    sha256: str
    used_s: Positive
    wind_ned_mps: tuple[float, float]
    velocity_lag_s: Annotated[float, msgspec.Meta(ge=-1, le=1)]  # Behind the attitude.
    position_lag_s: Annotated[float, msgspec.Meta(ge=-0.05, le=0.05)]  # Behind the velocity.


class Origin(Part, frozen=True):
    """What a model, and a policy trained on it, were made from."""

    logs: Annotated[list[Source], msgspec.Meta(min_length=1)]
    autopilot: Annotated[str, msgspec.Meta(pattern="^(ardupilot|px4)$")]
    mode: Annotated[str, msgspec.Meta(pattern="^(ACRO|STABILIZE)$")]
    calibration: dict[str, float]  # The autopilot's parameters for the four channels, if logged.

    @property
    def position_lag_s(self) -> float:
        return sum(log.used_s * log.position_lag_s for log in self.logs) / sum(
            log.used_s for log in self.logs
        )


class Problem(Part, frozen=True):
    """A reason why no policy may be trained on a model."""

    subject: str
    cause: Annotated[str, msgspec.Meta(min_length=1)]
    remedy: str


class Noise(Part, frozen=True):
    """The residual: a forecast from its own past, through some lags, plus a fresh random part."""

    lag_shares: list[float]
    forecast: Rows  # From each lag of each output, to each output.
    fresh: Rows  # From as many unit normal numbers, to each output.

    def __post_init__(self) -> None:
        check_shape(self.forecast, len(self.lag_shares) * len(NOISES), len(NOISES))
        check_shape(self.fresh, len(NOISES), len(NOISES))


class Model(Stored, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: Literal["flightctl model"] = "flightctl model"
    version: int = VERSION
    origin: Origin
    problems: list[Problem]
    bandwidth_mps: float | None  # None where one linear model does best at every airspeed.
    noise: Noise
    dynamics: Dynamics
    refits: Annotated[list[list[Rows]], msgspec.Meta(min_length=1)]  # Other likely coefficients.

    def __post_init__(self) -> None:
        for dynamics in self.refitted:
            dynamics.__post_init__()

    @property
    def refitted(self) -> list[Dynamics]:
        return [msgspec.structs.replace(self.dynamics, coefficients=one) for one in self.refits]


def read_model(path: Path) -> Model:
    return read_stored(path, Model, "model", VERSION, "identify LOG -o MODEL")
