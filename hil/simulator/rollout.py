"""Policies flown on the learned model, 16 scenarios at a time."""

import numpy as np

from flightctl.arrays import Array
from flightctl.control.network import Network, act, fresh_memory, sticks_to_send
from flightctl.control.setpoint import Setpoint
from flightctl.maths import Vector, add, follow, rotation_of, scale, turn
from flightctl.model.curve import effects
from flightctl.model.dynamics import ENVELOPE
from flightctl.model.predict import (
    accelerations_of,
    advance_noisily,
    inputs_of,
    next_lags,
    settled_lags,
)
from flightctl.state import STEP_S, State, Sticks
from hil.compiler.jit import kernel
from hil.compiler.lanes import WIDTH, load, store
from hil.simulator.layout import (
    ATTITUDE,
    GAINS,
    LINK_TAPS,
    NOISE,
    SENSOR,
    SETPOINT,
    SETTLE_STEPS,
    TAPS,
    TRIM_ERRORS,
    VELOCITY,
    VELOCITY_LAG_S,
    WIND,
    Plant,
    Scenarios,
    Singles,
    four,
    network_in,
    three,
)
from hil.simulator.reward import (
    CRASH,
    DISCOUNT,
    LOST_COST,
    LOST_M,
    SETTLING,
    control_cost,
    pose_errors,
    stick_distance,
    strain_cost,
    tracking_cost,
)

# What a rollout reports: the return, 1 for a crash, then mean squares after the time to settle.
RETURN, CRASHED, POSITION_M2, HEADING_RAD2, STICK_CHANGE2 = range(5)
RING = 32  # Steps of sticks that are on their way: more than the longest delay and the link's.
ENVELOPE_SIZE = len(ENVELOPE)


def _setpoint(now: Singles) -> Setpoint:
    cosine, sine, turn_radps, coming_turn_radps = four(now, SETPOINT + 12)
    return Setpoint(
        three(now, SETPOINT),
        three(now, SETPOINT + 3),
        three(now, SETPOINT + 6),
        three(now, SETPOINT + 9),
        (cosine, sine),
        turn_radps,
        coming_turn_radps,
    )


def _estimate(state: State, late_ned_mps: Vector, lag_s: float, now: Singles) -> State:
    """What the policy is told: noisy, and with a position and velocity that may be late."""
    position = add(state.position_ned_m, scale(late_ned_mps, -lag_s))
    return State(
        add(position, three(now, SENSOR)),
        turn(state.attitude, three(now, SENSOR + 3)),
        add(late_ned_mps, three(now, SENSOR + 6)),
        add(state.rates_body_radps, three(now, SENSOR + 9)),
    )


def _felt(plant: Plant, scenario: Singles, ring: Singles, step: int, control: int) -> float:
    """One stick after the link's delay and the aircraft's, with this scenario's gain and trim."""
    offset = 0.0
    for tap in range(LINK_TAPS):
        sent = (step - plant.delay_steps[control] - tap) % RING
        offset += load(scenario, TAPS + tap) * load(ring, 4 * sent + control)
    trim: float = plant.airframe.trim[control] + load(scenario, TRIM_ERRORS + control)
    gain: float = load(scenario, GAINS + control)
    return trim + gain * offset


def _has_data(plant: Plant, inputs: tuple[float, ...]) -> float:
    inside = 1.0
    for i in range(ENVELOPE_SIZE):
        inside *= (inputs[1 + i] > plant.known[i, 0]) * (inputs[1 + i] < plant.known[i, 1])
    return inside


def _fly(
    network: Network, plant: Plant, power: Sticks, scenario: Singles, steps: Singles, out: Singles
) -> None:
    airframe, setpoint = plant.airframe, _setpoint(steps[0])
    zero = 0.0 * load(scenario, 0)
    rest = zero, zero, zero
    state = State(
        setpoint.position_ned_m, four(scenario, ATTITUDE), three(scenario, VELOCITY), rest
    )
    trim = (
        airframe.trim[0] + zero,
        airframe.trim[1] + zero,
        airframe.trim[2] + zero,
        airframe.trim[3] + zero,
    )
    lags, memory, before = settled_lags(rest, trim), fresh_memory(state, setpoint), trim
    late, lag_s = state.velocity_ned_mps, load(scenario, VELOCITY_LAG_S)
    ring = np.zeros((4 * RING, WIDTH), np.float32)
    cost = position = heading = changes = counted = zero
    alive, discount = 1.0 + zero, 1.0
    for step in range(len(steps)):
        now = steps[step]
        late = follow(late, state.velocity_ned_mps, STEP_S / (STEP_S + lag_s))
        setpoint, seen = _setpoint(now), _estimate(state, late, lag_s, now)
        wanted, memory = act(network, airframe, memory, seen, rotation_of(seen.attitude), setpoint)
        sticks = effects(airframe.curves, sticks_to_send(airframe, wanted))
        for control in range(4):
            store(ring, 4 * (step % RING) + control, sticks[control] - trim[control])
        felt = (
            _felt(plant, scenario, ring, step, 0),
            _felt(plant, scenario, ring, step, 1),
            _felt(plant, scenario, ring, step, 2),
            _felt(plant, scenario, ring, step, 3),
        )
        rotation = rotation_of(state.attitude)
        inputs = inputs_of(state, rotation, three(now, WIND), lags, felt)

        errors = pose_errors(state, rotation, setpoint)
        change = stick_distance(sticks, before, power)
        step_cost = tracking_cost(errors, state, setpoint)
        step_cost += control_cost(stick_distance(sticks, trim, power), change)
        flying = alive * _has_data(plant, inputs) * (errors[0] < LOST_M * LOST_M)
        counts = flying * (step > load(scenario, SETTLE_STEPS))
        # A crashed lane flies on into infinities. With its limit first, `min` stops even NaN.
        step_cost = max(counts, SETTLING) * step_cost + strain_cost(state, rotation, wanted)
        cost += discount * (flying * min(LOST_COST, step_cost) + (1.0 - flying) * LOST_COST)
        cost += discount * (alive - flying) * CRASH
        position += counts * min(LOST_COST, errors[0])
        heading += counts * min(LOST_COST, errors[1])
        changes += counts * min(LOST_COST, change)
        counted += counts
        alive, before, discount = flying, sticks, discount * DISCOUNT

        noise = four(now, NOISE) + four(now, NOISE + 4)
        body = accelerations_of(plant.models, inputs)
        lags = next_lags(lags, plant.shares, state.rates_body_radps, felt)
        state = advance_noisily(state, rotation, body, noise)
    counted = max(counted, 1.0)
    results = -cost, 1.0 - alive, position / counted, heading / counted, changes / counted
    for row in range(len(results)):
        store(out, row, results[row])


@kernel
def rollouts(weights: Singles, plant: Plant, power: Sticks, scenarios: Scenarios) -> Array:
    """By policy, result and scenario. Each row of `weights` is a flattened network."""
    blocks = len(scenarios.steps)
    results = np.empty((len(weights), STICK_CHANGE2 + 1, blocks * WIDTH))
    out = np.empty((STICK_CHANGE2 + 1, WIDTH), np.float32)
    for block in range(blocks):
        for policy in range(len(weights)):
            network = network_in(weights[policy])
            _fly(network, plant, power, scenarios.constants[block], scenarios.steps[block], out)
            for row in range(len(out)):
                for lane in range(WIDTH):
                    results[policy, row, block * WIDTH + lane] = out[row, lane]
    return results
