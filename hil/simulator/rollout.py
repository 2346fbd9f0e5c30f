"""Policies flown on the learned model, 16 scenarios at a time."""

from flightctl.arrays import Array
from flightctl.control.guidance import Track, next_progress, project, setpoint_of, start_of
from flightctl.control.network import Network, act, fresh_memory, sticks_to_send
from flightctl.control.setpoint import heading_of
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
from hil.compiler.jit import bare_kernel
from hil.compiler.lanes import load, store, zeros
from hil.simulator.blocks import Singles, four, from_blocks, room_for, three, unload
from hil.simulator.layout import (
    ATTITUDE,
    FIRST_ROW,
    GAINS,
    GUST,
    LAST_ROW,
    LINK_TAPS,
    NOISE,
    SENSOR,
    SETTLE_STEPS,
    TAPS,
    TRIM_ERRORS,
    VELOCITY,
    VELOCITY_LAG_S,
    WIND,
    Plant,
    Scenarios,
    network_in,
)
from hil.simulator.reward import (
    CRASH,
    DISCOUNT,
    LOST_COST,
    LOST_M,
    SETTLING,
    Reward,
    control_cost,
    shaping,
    stick_distance,
    strain_cost,
    tracking_cost,
)

# What a rollout reports: the return, two flags, and mean squares after the time to settle.
RETURN, CRASHED, UNFINISHED, POSITION_M2, HEADING_RAD2, STICK_CHANGE2 = range(6)
RING = 32  # Steps of sticks that are on their way: more than the longest delay and the link's.
RING_ROWS, ENVELOPE_SIZE = 4 * RING, len(ENVELOPE)


def _estimate(state: State, late_ned_mps: Vector, lag_s: float, now: Singles) -> State:
    """What the policy is told: noisy, and with a position and velocity that may be late."""
    position = add(state.position_ned_m, scale(late_ned_mps, -lag_s))
    return State(
        add(position, three(now, SENSOR)),
        turn(state.attitude, three(now, SENSOR + 3)),
        add(late_ned_mps, three(now, SENSOR + 6)),
        add(state.rates_body_radps, three(now, SENSOR + 9)),
    )


def _arrived(plant: Plant, scenario: Singles, ring: Singles, step: int, control: int) -> float:
    """One stick after the link's delay and the aircraft's, with this scenario's gain and trim."""
    offset = 0.0
    for tap in range(LINK_TAPS):
        sent = (step - plant.delay_steps[control] - tap) % RING
        offset += load(scenario, TAPS + tap) * load(ring, 4 * sent + control)
    trim: float = plant.airframe.trim[control] + load(scenario, TRIM_ERRORS + control)
    gain: float = load(scenario, GAINS + control)
    return trim + gain * offset


def _felt(plant: Plant, scenario: Singles, ring: Singles, step: int, sticks: Sticks) -> Sticks:
    """Send these sticks on their way, and return those that reach the rotor now."""
    for control in range(4):
        store(ring, 4 * (step % RING) + control, sticks[control] - plant.airframe.trim[control])
    return (
        _arrived(plant, scenario, ring, step, 0),
        _arrived(plant, scenario, ring, step, 1),
        _arrived(plant, scenario, ring, step, 2),
        _arrived(plant, scenario, ring, step, 3),
    )


def _has_data(plant: Plant, inputs: tuple[float, ...]) -> float:
    inside = 1.0
    for i in range(ENVELOPE_SIZE):
        inside *= (inputs[1 + i] > plant.known[i, 0]) * (inputs[1 + i] < plant.known[i, 1])
    return inside


def _fly(
    network: Network, plant: Plant, reward: Reward, track: Track, scenario: Singles, noise: Singles
) -> tuple[float, ...]:
    airframe, guidance, progress = plant.airframe, network.guidance, start_of(track)
    zero = 0.0 * load(scenario, 0)  # In every lane, so that each variable keeps one type.
    rest = zero, zero, zero
    state = State(rest, four(scenario, ATTITUDE), three(scenario, VELOCITY), rest)
    a, b, c, d = airframe.trim
    trim = a + zero, b + zero, c + zero, d + zero
    memory = fresh_memory(state, setpoint_of(track, guidance, progress))
    lags, before = settled_lags(rest, trim), trim
    late, lag_s = state.velocity_ned_mps, load(scenario, VELOCITY_LAG_S)
    ring = zeros(RING_ROWS)
    total = position = heading = changes = counted = passed_m = zero
    alive, discount = 1.0 + zero, 1.0
    for step in range(len(noise)):
        now = noise[step]
        late = follow(late, state.velocity_ned_mps, STEP_S / (STEP_S + lag_s))
        setpoint, seen = setpoint_of(track, guidance, progress), _estimate(state, late, lag_s, now)
        wanted, memory = act(network, airframe, memory, seen, rotation_of(seen.attitude), setpoint)
        sticks = effects(airframe.curves, sticks_to_send(airframe, wanted))
        felt = _felt(plant, scenario, ring, step, sticks)
        rotation = rotation_of(state.attitude)
        inputs = inputs_of(
            state, rotation, add(three(scenario, WIND), three(now, GUST)), lags, felt
        )
        body = accelerations_of(plant.models, inputs)
        projection, offsets = project(track, progress, state.position_ned_m, heading_of(rotation))
        progress = next_progress(track, guidance, progress, projection, offsets)

        flying = alive * _has_data(plant, inputs) * (offsets.off_path_m2 < LOST_M * LOST_M)
        counts = flying * (step > load(scenario, SETTLE_STEPS))
        change = stick_distance(sticks, before, reward.power)
        cost = control_cost(stick_distance(sticks, trim, reward.power), change)
        cost = max(counts, SETTLING) * (cost + tracking_cost(reward, offsets, state, setpoint))
        cost += strain_cost(state, rotation, wanted) - shaping(passed_m, offsets.progress_m)
        # A crashed lane flies on into infinities. With its limit first, `min` stops even NaN.
        cost = flying * min(LOST_COST, cost) + (1.0 - flying) * LOST_COST + (alive - flying) * CRASH
        total -= discount * cost
        position += counts * min(LOST_COST, offsets.off_path_m2)
        heading += counts * min(LOST_COST, offsets.off_heading_rad2)
        changes += counts * min(LOST_COST, change)
        counted += counts
        alive, before, passed_m, discount = flying, sticks, offsets.progress_m, discount * DISCOUNT

        lags = next_lags(lags, plant.shares, state.rates_body_radps, felt)
        state = advance_noisily(state, rotation, body, four(now, NOISE) + four(now, NOISE + 4))
    counted = max(counted, 1.0)
    return (
        total,
        1.0 - alive,
        progress.clock < track.last,
        position / counted,
        heading / counted,
        changes / counted,
    )


@bare_kernel
def _fly_all(
    weights: Singles, plant: Plant, reward: Reward, scenarios: Scenarios, results: Singles
) -> None:
    for block in range(len(scenarios.constants)):
        scenario, noise = scenarios.constants[block], scenarios.noise[block, : scenarios.steps]
        track = Track(
            scenarios.paths, load(scenario, FIRST_ROW), load(scenario, LAST_ROW), (1.0, 0.0)
        )
        for policy in range(len(weights)):
            flown = _fly(network_in(weights[policy]), plant, reward, track, scenario, noise)
            unload(flown, results[block, policy])


def rollouts(weights: Singles, plant: Plant, reward: Reward, scenarios: Scenarios) -> Array:
    """By policy, result and scenario. Each row of `weights` is a flattened network."""
    results = room_for(len(scenarios.constants), len(weights), STICK_CHANGE2 + 1)
    _fly_all(weights, plant, reward, scenarios, results)
    return from_blocks(results)
