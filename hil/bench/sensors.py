"""An IMU, a compass, a barometer and differential GPS, as ArduPilot reports them."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.maths import (
    Vector,
    add,
    clamp,
    follow,
    rotation_of,
    scale,
    subtract,
    to_body,
    to_world,
    turn,
)
from flightctl.navigation.earth import field_ned
from flightctl.navigation.inertial import angle_between
from flightctl.navigation.readings import RTK_FIXED
from flightctl.paths.geodesy import Site, offset_ned_m
from flightctl.state import GRAVITY_MPS2, STEP_S, State
from hil.aircraft.noise import endless

HOME, HOME_ALTITUDE_M = Site(-35.363261, 149.165230), 584.0  # ArduPilot's simulator's.
NORTH_M_PER_DEG = offset_ned_m(HOME, Site(HOME[0] + 1e-4, HOME[1]))[0] / 1e-4
EAST_M_PER_DEG = offset_ned_m(HOME, Site(HOME[0], HOME[1] + 1e-4))[1] / 1e-4
FIELD_NED_MGAUSS = scale(field_ned(HOME), 580.0)

# One sigma. Of the accelerometers (m/s²), the gyros (rad/s) and the compass (mG), in turn:
BIAS = np.repeat([0.05, 0.003, 2.0], 3)
NOISE = np.repeat([0.15, 0.003, 2.0], 3)
DRIFT, DRIFT_S = np.repeat([0.01, 3e-4, 1.5], 3), np.repeat([100.0, 100.0, 20.0], 3)
# The amplitudes of once and twice a turn of the R-50's rotor, past the autopilot's filters.
SHAKE = np.array([[0.4, 0.4, 0.4, 0.02, 0.02, 0.01], [0.4, 0.4, 1.0, 0.01, 0.01, 0.01]])
ROTOR_HZ = 850 / 60
GPS_M, GPS_MPS, GPS_STEPS, GPS_DELAY_S = 0.02, 0.03, 10, (0.08, 0.16)
BAROMETER_M, BAROMETER_DRIFT_M, BAROMETER_DRIFT_S, BAROMETER_STEPS = 0.2, 0.3, 30.0, 5
COMPASS_DELAY_STEPS, BATCH = 3, 250


class RawSensors:
    def __init__(self, random: np.random.Generator) -> None:
        self.gps_lost = False
        self.gps_offset_ned_m: Vector = (0.0, 0.0, 0.0)
        self.compass_swing_rad = 0.0  # Of the field, about the vertical.
        self.antenna_body_m: Vector = (0.0, 0.0, 0.0)
        self.gps_delay_s = random.uniform(*GPS_DELAY_S)
        self._random = random
        self._bias = BIAS * random.standard_normal(9)
        self._phases_rad = random.uniform(0, math.tau, SHAKE.shape)
        drifts = np.append(DRIFT, BAROMETER_DRIFT_M), np.append(DRIFT_S, BAROMETER_DRIFT_S)
        self._drifts = endless(random, *drifts)
        self._errors: deque[list[float]] = deque()
        self._states: deque[State] = deque(maxlen=round(1 / STEP_S))
        self._step = 0

    def messages(self, state: State, time_us: int) -> list[mavlink.MAVLink_message]:
        """Call this every 20 ms, with the truth and the autopilot's clock."""
        self._states.append(state)
        *drift, drift_m = next(self._drifts)
        ideal = *_felt(self._past(1), state), *self._field_mgauss(self._past(COMPASS_DELAY_STEPS))
        ax, ay, az, p, q, r, *field = map(sum, zip(ideal, drift, self._next_errors(), strict=True))
        counts = *scale((ax, ay, az), 1000 / GRAVITY_MPS2), *scale((p, q, r), 1000), *field
        messages = [mavlink.MAVLink_raw_imu_message(time_us, *(whole(n, 2**15) for n in counts))]
        time_ms = time_us // 1000 % 2**32
        if self._step % BAROMETER_STEPS == 0:
            height_m = HOME_ALTITUDE_M - state.position_ned_m[2] + drift_m
            height_m += self._random.normal(0, BAROMETER_M)
            pressure_hpa = 1013.25 * max(1 - height_m / 44_330.8, 0) ** 5.25588
            messages.append(mavlink.MAVLink_scaled_pressure_message(time_ms, pressure_hpa, 0, 2000))
        if self._step % GPS_STEPS == 0 and not self.gps_lost:
            messages.append(self._fix(time_ms))
        self._step += 1
        return messages

    def _past(self, steps: int) -> State:
        return self._states[max(len(self._states) - 1 - steps, 0)]

    def _next_errors(self) -> list[float]:
        if not self._errors:
            errors = self._bias + NOISE * self._random.standard_normal((BATCH, 9))
            turns = (self._step + np.arange(BATCH)) * STEP_S * ROTOR_HZ
            angles_rad = math.tau * np.outer(turns, (1, 2))[:, :, None] + self._phases_rad
            errors[:, :6] += (SHAKE * np.sin(angles_rad)).sum(axis=1)
            self._errors.extend(errors.tolist())
        return self._errors.popleft()

    def _field_mgauss(self, state: State) -> Vector:
        north, east, down = FIELD_NED_MGAUSS
        c, s = math.cos(self.compass_swing_rad), math.sin(self.compass_swing_rad)
        swung = c * north - s * east, s * north + c * east, down
        return to_body(rotation_of(state.attitude), swung)

    def _fix(self, time_ms: int) -> mavlink.MAVLink_message:
        steps, share = divmod(self.gps_delay_s / STEP_S, 1)
        later, earlier = (self._antenna(self._past(int(steps) + i)) for i in (0, 1))
        n, e, d, vn, ve = self._random.standard_normal(5).tolist()
        position = add(follow(later[0], earlier[0], share), self.gps_offset_ned_m)
        latitude_deg, longitude_deg, altitude_m = place_of(add(position, scale((n, e, d), GPS_M)))
        vn, ve, _ = add(follow(later[1], earlier[1], share), scale((vn, ve, 0.0), GPS_MPS))
        # The halves round the position, as a receiver does.
        return mavlink.MAVLink_gps_raw_int_message(
            time_usec=time_ms * 1000,
            fix_type=RTK_FIXED,
            lat=whole(latitude_deg * 1e7 - 0.5),
            lon=whole(longitude_deg * 1e7 + 0.5),
            alt=10 * whole(altitude_m * 100 + 0.5, 2**27),
            eph=70,
            epv=120,
            vel=whole(math.hypot(vn, ve) * 100, 2**16),
            cog=whole(math.degrees(math.atan2(ve, vn)) % 360 * 100, 36_000),
            satellites_visible=18,
            h_acc=round(GPS_M * 1000),
            v_acc=round(GPS_M * 1000),
            vel_acc=round(GPS_MPS * 1000),
        )

    def _antenna(self, state: State) -> tuple[Vector, Vector]:
        """Its position and velocity."""
        moved = turn(state.attitude, scale(state.rates_body_radps, 1e-4))
        arm, next_arm = (
            to_world(rotation_of(one), self.antenna_body_m) for one in (state.attitude, moved)
        )
        swing = scale(subtract(next_arm, arm), 1e4)
        return add(state.position_ned_m, arm), add(state.velocity_ned_mps, swing)


def _felt(before: State, after: State) -> tuple[float, ...]:
    """The mean force and rates over the step, which trail as ArduPilot's filtered ones do."""
    angle_rad = angle_between(before.attitude, after.attitude)
    change = scale(subtract(after.velocity_ned_mps, before.velocity_ned_mps), 1 / STEP_S)
    middle = rotation_of(turn(before.attitude, scale(angle_rad, 0.5)))
    force_mps2 = to_body(middle, subtract(change, (0.0, 0.0, GRAVITY_MPS2)))
    return force_mps2 + scale(angle_rad, 1 / STEP_S)


def place_of(position_ned_m: Sequence[float]) -> Vector:
    """Latitude and longitude in degrees, and altitude in metres."""
    north, east, down = position_ned_m
    latitude_deg = HOME.latitude_deg + north / NORTH_M_PER_DEG
    return latitude_deg, HOME.longitude_deg + east / EAST_M_PER_DEG, HOME_ALTITUDE_M - down


def whole(value: float, limit: int = 2**31) -> int:
    """Towards zero, as ArduPilot does, and within a field's range even after a fault or a crash."""
    return 0 if math.isnan(value) else int(clamp(value, limit - 1))
