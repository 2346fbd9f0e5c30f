"""The streams of ArduPilot's DataFlash logs."""

import math
import re

import numpy as np

from flightctl.logs.card import too_slow
from flightctl.logs.formats.dataflash import DataFlash
from flightctl.logs.formats.log import Table
from flightctl.logs.series import Series
from flightctl.logs.streams.common import (
    Objection,
    Phase,
    Streams,
    end_of,
    numbered,
    phases_of,
    sticks_of,
)
from flightctl.logs.streams.passthrough import RECORD, NotExactError, recovered_pulses
from flightctl.logs.streams.suitability import refusal
from flightctl.logs.streams.vehicles import mode_names, other_by_firmware
from flightctl.settings import Settings
from flightctl.words import listed

OF_FLIGHT = "ANG", "ATT", "RATE", "RCIN", "XKF1", "NKF1", "MODE", "EV", "STAT"
FIRMWARE = re.compile(rb"(Ardu(Copter|Plane|Sub|Rover)|Blimp|AntennaTracker) V\d[\d.]{1,10}")
FIRMWARE_WITHIN = 2**21
ARMED, DISARMED, LAND_COMPLETE, NOT_LANDED = 10, 11, 18, 28  # LogEvent, in AP_Logger.h.
RATE_REMEDY = "Set bits 0 and 6 of LOG_BITMASK, set LOG_FILE_RATEMAX to 0 or 50, and fly with GPS"


def dataflash_streams(log: DataFlash, settings: Settings) -> Streams:
    found = FIRMWARE.search(log.data, 0, FIRMWARE_WITHIN)
    firmware = found[0].decode() if found else "an unnamed firmware"
    parameters = _parameters(log.get("PARM", {}))
    other_vehicle = other_by_firmware(firmware, parameters)
    timed = any(log.formats[name].clock == "TimeUS" for name in log)
    refused = None if timed else refusal(log.path, other_vehicle, [_untimed(firmware, log)])

    estimate = _estimate(log, parameters)
    rates = log.series("RATE", "R", "P", "Y")
    angles = log.series("ANG" if "ANG" in log else "ATT", "Roll", "Pitch", "Yaw")
    pulses = log.series("RCIN", *(f"C{channel}" for channel in settings.channels.sticks))
    pulses = pulses.cleaned()
    inputs = log.series("RATE", "ROut", "POut", "AOut", "YOut").cleaned()
    phases = _phases(log, other_vehicle, [angles, rates, pulses])
    objections, only_mode = [], ""
    if not other_vehicle and len(pulses.time_s) > 1 and too_slow(1 / pulses.period_s):
        acro_s = [phase[:2] for phase in phases if phase.flying and phase.mode == "ACRO"]
        try:
            if len(inputs.time_s) < 2:
                raise NotExactError("it holds no RATE")
            exact = recovered_pulses(inputs, pulses, acro_s, parameters, settings.channels.sticks)
            # In STABILIZE the mixer's inputs are not the sticks, however long it was flown.
            pulses, only_mode = exact.spliced(acro_s, pulses), "ACRO"
        except NotExactError as error:
            objections.append(error.objection)
    return Streams(
        position_ned_m=estimate.columns(0, 1, 2),
        angles_rad=angles.scaled(math.radians(1)),
        velocity_ned_mps=estimate.columns(3, 4, 5),
        rates_body_radps=rates.scaled(math.radians(1)),
        sticks=sticks_of(pulses),
        phases=phases,
        parameters=parameters,
        other_vehicle=other_vehicle,
        objections=objections,
        rate_remedy=RECORD if objections else RATE_REMEDY,
        only_mode=only_mode,
        refusal=refused,
    )


def _parameters(records: Table) -> dict[str, float]:
    """The last value of each."""
    pairs = zip(records.get("Name", []), records.get("Value", []), strict=False)
    return {str(k): float(v) for k, v in pairs if isinstance(v, np.floating) and math.isfinite(v)}


def _untimed(firmware: str, log: DataFlash) -> Objection:
    if not log.keys() & OF_FLIGHT:
        cause = "this DataFlash log is cut off or damaged before its first record of flight"
        return Objection(cause, "Download it from the autopilot again")
    cause = f"it is from {firmware}, too old to put one clock (TimeUS) on its records"
    needs = {"XKF1": "estimated position (XKF1)", "RCIN": "stick pulses (RCIN)"}
    if missing := [words for name, words in needs.items() if name not in log]:
        cause += f", and holds no {listed(missing, 'or')}"
    return Objection(cause, "Update to ArduCopter 4, and log a flight with `flightctl record`")


def _estimate(log: DataFlash, parameters: dict[str, float]) -> Series:
    """Position and velocity from the filter core that was flying the aircraft at each time."""
    uses_ekf2 = parameters.get("AHRS_EKF_TYPE") == 2 or "XKF1" not in log
    prefix = "NKF" if uses_ekf2 and "NKF1" in log else "XKF"
    fields = "PN", "PE", "PD", "VN", "VE", "VD"
    estimate, cores = log.series(f"{prefix}1", *fields), log.series(f"{prefix}1", "C")
    if not len(cores.time_s) or not len(estimate.time_s):
        return estimate  # Without the field, the message is the first core's.
    primary = log.series(f"{prefix}4", "PI").cleaned()
    chosen = primary.held_at(cores.time_s) if len(primary.time_s) else 0
    return estimate.rows(np.equal(cores.values, chosen)[:, 0])


def _phases(log: DataFlash, other_vehicle: str, streams: list[Series]) -> list[Phase]:
    times_s = max((one.time_s for one in streams), key=len)
    if not len(times_s):
        return []
    end_s = end_of(times_s)
    modes, names = log.series("MODE", "ModeNum"), mode_names(other_vehicle)
    if not len(modes.time_s) and "Mode" in (table := log.get("MODE", {})):  # An old log's names.
        modes, names = numbered(table["time_s"], table["Mode"])
    if "STAT" in log:  # A plane says whether it flies.
        return phases_of(modes, log.series("STAT", "isFlying"), names, end_s)
    events = log.series("EV", "Id")
    rows = np.isin(events.values[:, 0], (ARMED, DISARMED, LAND_COMPLETE, NOT_LANDED))
    # The log starts on the ground.
    time_s = np.append(events.time_s[rows], 0.0)
    old = log.formats["EV"].clock is None if "EV" in log else False  # Some never tell of lift-off.
    lifts_off = other_vehicle in ("", "a multirotor") and (not old or NOT_LANDED in events.values)
    under_way = NOT_LANDED if lifts_off else ARMED
    flags = np.append(events.values[rows] == under_way, False).astype(float)
    return phases_of(modes, Series("EV", time_s, flags[:, None]), names, end_s)
