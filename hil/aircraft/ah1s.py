"""A helicopter that others modelled: JSBSim's Bell AH-1S, by Thomas Kreitler.

It weighs four tonnes, and its stability augmentation stays off: the sticks move the swashplate.
"""

from collections.abc import Iterable, Sequence
from functools import cache

import jsbsim
from scipy.optimize import fsolve

from flightctl.maths import Vector, add, clamp, rotation_of, scale, subtract, to_body
from flightctl.state import STEP_S, State, Sticks, angles_of, as_sticks, attitude_of
from hil.aircraft.base import hovering
from hil.aircraft.r50 import FOOT_M

SUBSTEPS = 2
ORIGIN_HEIGHT_M = 300.0  # Far above ground effect, which ends at 15 m.
SPIN_UP_S, SETTLE_S = 4.0, 2.0
# The four sticks, roll, pitch and throttle, from which the search for the hover starts.
NEAR_HOVER = (0.25, -0.22, 0.16, 0.4, -0.05, 0.0, 0.5)

COMMANDS = [f"fcs/{name}-cmd-norm" for name in ("aileron", "elevator", "collective", "rudder")]
WIND = [f"atmosphere/wind-{axis}-fps" for axis in ("north", "east", "down")]
DISPLACEMENT = [f"position/from-start-neu-{axis}-ft" for axis in "neu"]
ANGLES = [f"attitude/{name}-rad" for name in ("phi", "theta", "psi")]
VELOCITY = [f"velocities/v-{axis}-fps" for axis in ("north", "east", "down")]
RATES = [f"velocities/{axis}-rad_sec" for axis in "pqr"]
INITIAL_ANGLES = [f"ic/{name}-rad" for name in ("phi", "theta", "psi-true")]
INITIAL_VELOCITY = [f"ic/{axis}-fps" for axis in "uvw"]
INITIAL_RATES = [f"ic/{axis}-rad_sec" for axis in "pqr"]
ZERO_IN_HOVER = [
    *(f"accelerations/{axis}dot-ft_sec2" for axis in "uvw"),
    *(f"accelerations/{axis}dot-rad_sec2" for axis in "pqr"),
    "fcs/rpm-delta",
]


class AH1S:
    mode = "ACRO"

    def __init__(self, hover: Sequence[float] | None = None) -> None:
        """`hover` is a trial trim in the form of NEAR_HOVER. Without it, the true one is used."""
        *sticks, roll_rad, pitch_rad, throttle = hover or _hover()
        self.trim = as_sticks(sticks)
        self._jsbsim = _load()
        start = hovering(roll_rad, pitch_rad)
        self._move(self.trim)
        self.state = start
        self._spin_up(throttle)
        self.state = start

    @property
    def state(self) -> State:
        return self._state

    @state.setter
    def state(self, state: State) -> None:
        """The rotor, its governor and the servos stay as they are."""
        velocity_body_mps = to_body(rotation_of(state.attitude), state.velocity_ned_mps)
        self._jsbsim["ic/h-sl-ft"] = (ORIGIN_HEIGHT_M - state.position_ned_m[2]) / FOOT_M
        self._write(INITIAL_ANGLES, angles_of(state.attitude))
        self._write(INITIAL_VELOCITY, scale(velocity_body_mps, 1 / FOOT_M))
        self._write(INITIAL_RATES, state.rates_body_radps)
        self._jsbsim.run_ic()
        self._state = state
        self._origin_ned_m = subtract(state.position_ned_m, self._displacement_ned_m())

    @property
    def imbalance(self) -> list[float]:
        """The six accelerations and the error in rotor speed."""
        return [self._jsbsim[name] for name in ZERO_IN_HOVER]

    def step(self, sticks: Sticks, wind_ned_mps: Vector) -> None:
        self._move(sticks)
        self._write(WIND, scale(wind_ned_mps, 1 / FOOT_M))
        self._run(STEP_S)
        self._state = State(
            add(self._origin_ned_m, self._displacement_ned_m()),
            attitude_of(*self._read(ANGLES)),
            scale(self._read(VELOCITY), FOOT_M),
            self._read(RATES),
        )

    def _displacement_ned_m(self) -> Vector:
        north_m, east_m, up_m = scale(self._read(DISPLACEMENT), FOOT_M)
        return north_m, east_m, -up_m

    def _spin_up(self, throttle: float) -> None:
        """With the airframe held still, since JSBSim cannot start with the rotor at speed."""
        self._jsbsim["simulation/models/FGPropagate/enabled"] = False
        for duration_s in SPIN_UP_S, SETTLE_S:
            # The governor's integrator would take minutes to find the throttle by itself.
            self._jsbsim["fcs/throttle-pid/initial-integrator-value"] = throttle
            self._run(duration_s)
        self._jsbsim["simulation/models/FGPropagate/enabled"] = True

    def _move(self, sticks: Sticks) -> None:
        lateral, longitudinal, collective, tail = (clamp(stick, 1.0) for stick in sticks)
        self._write(COMMANDS, (lateral, longitudinal, (collective + 1) / 2, tail))

    def _run(self, duration_s: float) -> None:
        for _ in range(round(duration_s / STEP_S) * SUBSTEPS):
            self._jsbsim.run()

    def _read(self, names: Sequence[str]) -> Vector:
        return self._jsbsim[names[0]], self._jsbsim[names[1]], self._jsbsim[names[2]]

    def _write(self, names: Iterable[str], values: Iterable[float]) -> None:
        for name, value in zip(names, values, strict=True):
            self._jsbsim[name] = value


def _load() -> jsbsim.FGFDMExec:
    jsbsim.set_logger(jsbsim.FGLogger())  # The default one prints to standard output.
    simulator = jsbsim.FGFDMExec(None)
    # A model's files may ask for sockets and logs.
    simulator.disable_input()
    simulator.disable_output()
    simulator.set_dt(STEP_S / SUBSTEPS)  # Before loading, when the filters take it in.
    simulator.load_model("ah1s")
    simulator["fcs/rpm-governor-active-norm"] = 1.0
    # Straight stick curves, in place of those for a desktop joystick.
    simulator["fcs/adj/center-sensitivity"] = 1.0
    simulator["fcs/adj/collective-profile"] = 0.0
    return simulator


@cache
def _hover() -> list[float]:
    """JSBSim's own trim fails from cold."""
    found = fsolve(lambda trial: AH1S(trial.tolist()).imbalance, NEAR_HOVER, epsfcn=1e-8, xtol=1e-6)
    return list(map(float, found))
