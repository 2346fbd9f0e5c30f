"""What the model remembers of the sticks and rates, from one step to the next."""

from typing import NamedTuple

from flightctl.maths import Rotation, Vector
from flightctl.model.curve import Curves, effects
from flightctl.model.dynamics import Dynamics, shares_of
from flightctl.model.predict import Lags, Shares, inputs_of, next_lags, settled_lags
from flightctl.state import State, Sticks

Line = tuple[float, ...]  # A stick's effects that are not felt yet, the oldest first.
Recalled = tuple[Lags, tuple[Line, Line, Line, Line]]


class Retention(NamedTuple):
    curves: Curves
    delay_steps: tuple[int, ...]
    shares: Shares


def retention_of(dynamics: Dynamics) -> Retention:
    delay_steps = tuple(channel.delay_steps for channel in dynamics.channels)
    return Retention(dynamics.curves, delay_steps, shares_of(dynamics.lags_s))


def settled(retention: Retention, rates_body_radps: Vector, held: Sticks) -> Recalled:
    """As if these rates had stood for long, and sticks with the effects `held`."""
    a, b, c, d = ((one,) * steps for one, steps in zip(held, retention.delay_steps, strict=True))
    return settled_lags(rates_body_radps, held), (a, b, c, d)


def recall(
    retention: Retention,
    recalled: Recalled,
    state: State,
    rotation: Rotation,
    wind_ned_mps: Vector,
    sticks: Sticks,
) -> tuple[tuple[float, ...], Recalled]:
    """The regression's inputs at this state, and what to remember for the next."""
    (lags, lines), newest = recalled, effects(retention.curves, sticks)
    a, b, c, d = (
        (*(line[i] for i in range(steps)), effect)
        for line, steps, effect in zip(lines, retention.delay_steps, newest, strict=True)
    )
    felt = a[0], b[0], c[0], d[0]
    inputs = inputs_of(state, rotation, wind_ned_mps, lags, felt)
    lags = next_lags(lags, retention.shares, state.rates_body_radps, felt)
    return inputs, (lags, (a[1:], b[1:], c[1:], d[1:]))
