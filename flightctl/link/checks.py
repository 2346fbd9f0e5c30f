"""The lines of the preflight checklist."""

from collections.abc import Callable, Mapping
from typing import NamedTuple


class Check(NamedTuple):
    name: str
    passed: bool
    finding: str  # Of a failure, with its remedy. The first 50 bytes reach the ground station.


def check_parameter(
    name: str, values: Mapping[str, float], parameter: str, fits: Callable[[float], bool], fix: str
) -> Check:
    if (value := values.get(parameter)) is None:
        return Check(name, False, f"no answer for {parameter}: check the uplink")
    found = f"{parameter} is {value:g}"
    return Check(name, fits(value), found if fits(value) else f"{found}: {fix}")


def check_calibration(values: Mapping[str, float], learned: Mapping[str, float]) -> Check:
    """A pulse must mean what it meant in the flight that was learned from."""
    for parameter, then in learned.items():
        fix = f"set it to {then:g}, or learn again"
        check = check_parameter("calibration", values, parameter, float(then).__eq__, fix)
        if not check.passed:
            return check
    finding = "as in the learned log" if learned else "not checked: the learned log held none"
    return Check("calibration", True, finding)
