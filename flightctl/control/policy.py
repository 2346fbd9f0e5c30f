"""The policy file: all that the runtime needs, as JSON that a person can read."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from flightctl.control.guidance import Guidance
from flightctl.control.network import Airframe, Network, Unit
from flightctl.control.qualification import Qualification
from flightctl.files import Stored, read_stored
from flightctl.maths import rotation_of
from flightctl.model.dynamics import Dynamics, Part, Positive
from flightctl.model.file import Model, Origin
from flightctl.state import CONTROLS, Sticks

VERSION = 1
AXES = ("tilt_right", "tilt_forward", "sink", "turn_right")
LookAhead = Annotated[float, msgspec.Meta(ge=0.1, le=2)]  # Of the first guess.


class Training(Part, frozen=True):
    policy_class: str
    optimiser: str
    seed: int
    evaluations: int
    mean_return: float
    look_aheads_s: Annotated[tuple[LookAhead, ...], msgspec.Meta(min_length=3, max_length=3)]


class Policy(Stored, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: Literal["flightctl policy"] = "flightctl policy"
    version: int = VERSION
    origin: Origin
    qualification: Qualification
    training: Training
    units: dict[str, dict[str, float]]  # By axis and weight.
    mixer: dict[str, Sticks]  # By stick: its share of each axis's demand.
    leash_m: Positive
    z_delay_s: Annotated[float, msgspec.Meta(ge=-10, le=10)]
    slack_m: Positive
    dynamics: Dynamics

    def __post_init__(self) -> None:
        if self.units.keys() != set(AXES) or self.mixer.keys() != set(CONTROLS):
            raise ValueError("it needs a unit for each axis and a mixer row for each stick")
        if any(unit.keys() != set(Unit._fields) for unit in self.units.values()):
            raise ValueError(f"each unit needs the weights {', '.join(Unit._fields)}")

    @property
    def network(self) -> Network:
        a, b, c, d = (Unit(**self.units[axis]) for axis in AXES)
        e, f, g, h = (self.mixer[control] for control in CONTROLS)
        return Network(
            (a, b, c, d), (e, f, g, h), self.leash_m, Guidance(self.z_delay_s, self.slack_m)
        )


def policy_of(
    network: Network, model: Model, training: Training, qualification: Qualification
) -> Policy:
    return Policy(
        origin=model.origin,
        qualification=qualification,
        training=training,
        units={axis: unit._asdict() for axis, unit in zip(AXES, network.units, strict=True)},
        mixer=dict(zip(CONTROLS, network.mixer, strict=True)),
        leash_m=network.leash_m,
        z_delay_s=network.guidance.z_delay_s,
        slack_m=network.guidance.slack_m,
        dynamics=model.dynamics,
    )


def airframe_of(dynamics: Dynamics) -> Airframe:
    down = rotation_of(dynamics.hover((0.0, 0.0, 0.0), 0.0).attitude)[2]
    return Airframe(dynamics.trim, dynamics.curves, down)


def read_policy(path: Path) -> Policy:
    return read_stored(path, Policy, "policy", VERSION, "learn LOG -o POLICY")
