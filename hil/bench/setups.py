"""How the runtime is set up for a scenario, and why it may not fly one."""

import sys

import msgspec

from flightctl.control.policy import Policy
from flightctl.errors import InputError
from flightctl.paths.maneuver import choose
from flightctl.paths.plan import Plan
from flightctl.runtime.setup import Setup, proved_figures
from flightctl.state import as_sticks
from hil.bench.outcome import Outcome
from hil.bench.scenario import Scenario


def setup_of(name: str, scenario: Scenario, maneuver: str, policy: Policy) -> Setup:
    runtime = scenario.runtime
    # The bench speaks only as ArduPilot. Sticks are sticks, so any policy can be tried on it.
    origin = msgspec.structs.replace(policy.origin, autopilot="ardupilot")
    mixer = {
        name: as_sticks([runtime.gain * share for share in row])
        for name, row in policy.mixer.items()
    }
    huge = {axis: dict.fromkeys(unit, sys.float_info.max) for axis, unit in policy.units.items()}
    units = huge if runtime.broken_policy else policy.units
    return Setup(
        msgspec.structs.replace(policy, origin=origin, mixer=mixer, units=units),
        runtime.settings,
        _plan_of(name, scenario, maneuver),
        proved_figures(policy, scenario.size, runtime.speed_mps) if scenario.choices else {},
        shadow=runtime.shadow,
        estimator=runtime.estimator,
        cross_check=runtime.cross_check,
        baud=runtime.baud,
    )


def refusal_of(outcome: Outcome, scenario: Scenario, setup: Setup) -> Outcome | None:
    """A test of the runtime is no reason to fail a policy for a path that it never claimed."""
    try:
        setup.require_safe("the policy")
    except InputError as refusal:
        if scenario.tests_runtime and setup.policy.qualification.passed:
            return outcome._replace(skipped=refusal.cause)
        return outcome._replace(failures=[refusal.cause])
    if unproved := scenario.choices - {"hover", *setup.figures}:
        return outcome._replace(skipped=f"the policy is not proved for {min(unproved)}")
    return None


def _plan_of(name: str, scenario: Scenario, maneuver: str) -> Plan:
    own = scenario.path if maneuver == "path" else None
    try:
        return choose(maneuver, scenario.size, scenario.runtime.speed_mps, own).plan
    except InputError as error:
        raise InputError(name, error.cause, "Change its path, size or speed") from None
