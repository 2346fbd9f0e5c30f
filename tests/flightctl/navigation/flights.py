"""Flights on which the filter is measured against the truth."""

import math
from typing import NamedTuple

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from scipy.spatial.transform import Rotation

from flightctl.control.controller import Controller, Law
from flightctl.link.framer import scan
from flightctl.navigation.estimate import Health
from flightctl.navigation.inertial import state_ahead
from flightctl.navigation.navigator import Navigator
from flightctl.navigation.settings import Navigation
from flightctl.paths.geodesy import Site, offset_ned_m
from flightctl.paths.maneuver import Maneuver, choose
from flightctl.paths.placement import Placement
from flightctl.state import RATE_HZ, STEP_MS, row_of, state_of
from hil.aircraft.noise import LIGHT_GUSTS, winds_ned_mps
from hil.aircraft.r50 import R50
from hil.bench.score import score
from hil.bench.sensors import HOME, HOME_ALTITUDE_M, RawSensors
from tests.helpers import frames_of, steered

FIGURES = "triangle", "nose-in-circle", "rectangle"
LEAD_IN = 5 * RATE_HZ


class Flown(NamedTuple):
    errors: np.ndarray  # At each step since engagement: position, velocity and attitude.
    truths: np.ndarray
    healths: list
    normalised: np.ndarray  # At each step of the filter, the nine errors over its own sigmas.
    score: object
    delay_error_s: float


def errors_of(rows, truths):
    """From rows of 12 numbers. The attitude's is a turn about north, east and down."""
    rows, truths = np.asarray(rows), np.asarray(truths)
    ours, true = (Rotation.from_euler("xyz", one[:, 3:6]) for one in (rows, truths))
    away = rows - truths
    return np.hstack([away[:, :3], away[:, 6:9], (ours * true.inv()).as_rotvec()])


def rms(errors):
    """Position, velocity, tilt and heading, the angles in degrees."""
    squares = np.mean(np.square(errors), axis=0)
    parts = [math.sqrt(one.sum()) for one in np.split(squares, [3, 6, 8])]
    return np.array([*parts[:2], *np.degrees(parts[2:])])


def fly(policy, name, seed, seconds=None, fault=None):
    """The R-50 is held on the truth while the filter aligns, and then flies on the filter."""
    air, noise = np.random.default_rng(seed).spawn(2)
    aircraft, sensors, winds = R50(), RawSensors(noise), winds_ned_mps(LIGHT_GUSTS, air)
    settings = Navigation()
    navigator, plan = Navigator(settings), choose(name).plan
    maneuver = Maneuver(plan)
    placement = Placement(Maneuver(choose("hover").plan), aircraft.state)
    controller = Controller(Law(policy), placement.track, placement.seen(aircraft.state), None)
    rows, truths, healths, sticks, past = [], [], [], [], {}
    steps = round(seconds * RATE_HZ) if seconds else len(maneuver.rows) + 4 * RATE_HZ
    for step in range(-LEAD_IN, steps):
        if fault:
            fault(sensors, step / RATE_HZ)
        state = aircraft.state
        messages = sensors.messages(state, (step + LEAD_IN + 1000) * STEP_MS * 1000)
        estimate, *_ = map(navigator.take, frames_of(*messages))
        if step == 0:
            assert estimate.health is Health.GOOD
            placement = Placement(maneuver, estimate.state)
            controller = Controller(
                Law(policy), placement.track, placement.seen(estimate.state), None
            )
        command = steered(controller, placement.seen(estimate.state if step >= 0 else state))
        if step >= 0:
            kalman = navigator.tracker.leg.kalman
            past[kalman.motion.time_s] = kalman.motion, kalman.covariance[:9, :9].copy()
            rows.append(row_of(estimate.state))
            truths.append(row_of(state))
            healths.append(estimate.health)
            sticks.append(command)
        aircraft.step(command, next(winds))
    truths = np.array(truths)
    poses = truths[:, [0, 1, 2, 5]]
    truths[:, :3] -= origin_ned_m(navigator)
    delay_s = kalman.calibration.gps_delay_s + settings.imu_delay_s
    return Flown(
        errors_of(rows, truths),
        truths,
        healths,
        _normalised(list(past.values())[1:], truths),
        score(plan, poses, np.array(sticks)),
        delay_s - sensors.gps_delay_s,
    )


def origin_ned_m(navigator):
    """Where the first fix, with its noise, put the filter's origin."""
    origin = navigator.tracker.origin
    return *offset_ned_m(HOME, origin.site)[:2], HOME_ALTITUDE_M - origin.altitude_m


def _normalised(past, truths):
    """The bench's IMU trails by half a step, and so does the filter's own state."""
    motions, covariances = zip(*past, strict=True)
    steps = np.array([motion.time_s for motion in motions]) * RATE_HZ - LEAD_IN - 1000 - 0.5
    truths = np.hstack([truths[:, :3], np.unwrap(truths[:, 3:6], axis=0), truths[:, 6:]])
    then = np.column_stack([np.interp(steps, range(len(truths)), one) for one in truths.T])
    errors = errors_of([row_of(state_ahead(motion, 0.0)) for motion in motions], then)
    return errors / np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))


def between(start_s, end_s, name, value):
    """A fault of the bench's sensors."""
    sound = getattr(RawSensors(np.random.default_rng(0)), name)
    return lambda sensors, now_s: setattr(
        sensors, name, value if start_s <= now_s < end_s else sound
    )


def logged_errors(path, estimated):
    """Against a simulator's truth while in ACRO, or else against the aircraft's own attitude."""
    wanted = {
        getattr(mavlink, f"MAVLINK_MSG_ID_{name}")
        for name in ("HEARTBEAT", "ATTITUDE", "SIM_STATE")
    }
    own, truths, acro = [], [], False
    for frame in scan(path.read_bytes(), wanted, whole=True)[0]:
        one = frame.decode()
        if one.get_type() == "HEARTBEAT":
            acro = one.custom_mode == 1 if frame.system == 1 else acro
        elif one.get_type() == "ATTITUDE":
            own.append((one.time_boot_ms / 1000, 0, 0, 0, one.roll, one.pitch, one.yaw, 0, 0, 0))
        elif acro:
            site = Site(one.lat_int / 1e7, one.lon_int / 1e7)
            place = *offset_ned_m(estimated.origin, site)[:2], estimated.origin_altitude_m - one.alt
            truths.append(
                (own[-1][0], *place, one.roll, one.pitch, one.yaw, one.vn, one.ve, one.vd)
            )
    table, states = np.array(truths or own), estimated.states
    table = table[table[:, 0] > states.time_s[estimated.healthy][0]]
    ours = states.values[:, :9].copy()
    ours[:, 3:6] = np.unwrap(ours[:, 3:6], axis=0)
    return errors_of(states._replace(values=ours).at(table[:, 0]), table[:, 1:])


def circling(seconds, start_us=10**7, rate_radps=0.6, **attributes):
    """Each step's truth and messages, for an aircraft that swings round a circle, banked."""
    sensors = RawSensors(np.random.default_rng(3))
    vars(sensors).update(attributes)
    for step in range(-20, round(seconds * RATE_HZ)):
        state = _circling(step / RATE_HZ, rate_radps)
        messages = sensors.messages(state, start_us + step * STEP_MS * 1000)
        if step >= 0:  # By now the late sensors have a past to report.
            yield state, messages


def _circling(time_s, rate_radps):
    angle = rate_radps * (time_s + 0.5 * math.sin(time_s))
    turning = rate_radps * (1 + 0.5 * math.cos(time_s))
    c, s, bank = math.cos(angle), math.sin(angle), rate_radps / 2
    position, velocity = (8 * s, 8 - 8 * c, 0), (8 * turning * c, 8 * turning * s, 0)
    rates = 0, turning * math.sin(bank), turning * math.cos(bank)
    return state_of((*position, bank, 0, angle + 1, *velocity, *rates))
