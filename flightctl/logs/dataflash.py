"""Reading ArduPilot's DataFlash logs, as they are on the autopilot's card or converted to text."""

import math
import re
from pathlib import Path

import numpy as np

from flightctl.link.ardupilot import mode_name
from flightctl.logs.passthrough import RECORD, NotExactError, recovered_pulses
from flightctl.logs.records import Records, binary_records, text_records
from flightctl.logs.streams import Objection, Phase, Series, Streams, phases_of
from flightctl.logs.suitability import listed, refusal, too_slow
from flightctl.logs.tlog import sticks_of
from flightctl.logs.vehicles import other_by_firmware
from flightctl.settings import Settings

Tables = dict[str, Records]

WANTED = {"ANG", "ATT", "RATE", "RCIN", "XKF1", "XKF4", "NKF1", "NKF4"}
WANTED |= {"MODE", "EV", "STAT", "PARM"}
FIRMWARE = re.compile(rb"(Ardu(Copter|Plane|Sub|Rover)|Blimp|AntennaTracker) V\d[\d.]{1,10}")
FIRMWARE_WITHIN = 2**21
ARMED, DISARMED, LAND_COMPLETE, NOT_LANDED = 10, 11, 18, 28  # LogEvent, in AP_Logger.h.
RATE_REMEDY = "Set bits 0 and 6 of LOG_BITMASK, set LOG_FILE_RATEMAX to 0 or 50, and fly with GPS"


def read_binary_dataflash(path: Path, data: bytes, settings: Settings) -> Streams:
    return _streams(path, data, binary_records(data, WANTED), settings)


def read_text_dataflash(path: Path, data: bytes, settings: Settings) -> Streams:
    return _streams(path, data, text_records(data, WANTED), settings)


def _streams(path: Path, data: bytes, tables: Tables, settings: Settings) -> Streams:
    found = FIRMWARE.search(data, 0, FIRMWARE_WITHIN)
    firmware = found[0].decode() if found else "an unnamed firmware"
    parameters = _parameters(tables.get("PARM", {}))
    other_vehicle = other_by_firmware(firmware, parameters)
    if not any("TimeUS" in records for records in tables.values()):
        raise refusal(path, other_vehicle, [_untimed(firmware, tables)])

    estimate = _estimate(tables, parameters)
    rates = _series(tables, "RATE", "R", "P", "Y")
    angles = _series(tables, "ANG" if "ANG" in tables else "ATT", "Roll", "Pitch", "Yaw")
    pulses = _series(tables, "RCIN", *(f"C{channel}" for channel in settings.channels.sticks))
    pulses = pulses.cleaned()
    inputs = _series(tables, "RATE", "ROut", "POut", "AOut", "YOut").cleaned()
    phases = _phases(tables, other_vehicle, [angles, rates, pulses])
    objections = []
    if not other_vehicle and len(pulses.time_s) > 1 and too_slow(1 / pulses.period_s):
        try:
            if len(inputs.time_s) < 2:
                raise NotExactError("it holds no RATE")
            pulses = recovered_pulses(inputs, pulses, phases, parameters, settings.channels.sticks)
            # In STABILIZE the mixer's inputs are not the sticks, however long it was flown.
            phases = [p for p in phases if p.mode == "ACRO" or not p.flying]
        except NotExactError as error:
            objections.append(error.objection)
    return Streams(
        position_ned_m=estimate._replace(values=estimate.values[:, :3]),
        angles_rad=angles._replace(values=np.radians(angles.values)),
        velocity_ned_mps=estimate._replace(values=estimate.values[:, 3:]),
        rates_body_radps=rates._replace(values=np.radians(rates.values)),
        sticks=pulses._replace(values=sticks_of(pulses.values)),
        phases=phases,
        parameters=parameters,
        other_vehicle=other_vehicle,
        objections=objections,
        rate_remedy=RECORD if objections else RATE_REMEDY,
    )


def _series(tables: Tables, name: str, *fields: str) -> Series:
    """Empty if the message lacks one of the fields."""
    columns = [tables.get(name, {}).get(field) for field in ("TimeUS", *fields)]
    numbers = [one for one in columns if one is not None and one.dtype == float and one.ndim == 1]
    table = (
        np.column_stack(numbers) if len(numbers) == len(columns) else np.empty((0, len(columns)))
    )
    return Series(name, table[:, 0] / 1e6, table[:, 1:])


def _parameters(records: Records) -> dict[str, float]:
    """The last value of each."""
    pairs = zip(records.get("Name", []), records.get("Value", []), strict=False)
    return {str(k): float(v) for k, v in pairs if isinstance(v, float) and math.isfinite(v)}


def _untimed(firmware: str, tables: Tables) -> Objection:
    if not tables.keys() - {"PARM"}:
        cause = "this DataFlash log is cut off or damaged before its first record of flight"
        return Objection(cause, "Download it from the autopilot again")
    cause = f"it is from {firmware}, too old to put one clock (TimeUS) on its records"
    needs = {"XKF1": "estimated position (XKF1)", "RCIN": "stick pulses (RCIN)"}
    if missing := [words for name, words in needs.items() if name not in tables]:
        cause += f", and holds no {listed(missing, 'or')}"
    return Objection(cause, "Update to ArduCopter 4, and log a flight with `flightctl record`")


def _estimate(tables: Tables, parameters: dict[str, float]) -> Series:
    """Position and velocity from the filter core that was flying the aircraft at each time."""
    uses_ekf2 = parameters.get("AHRS_EKF_TYPE") == 2 or "XKF1" not in tables
    prefix = "NKF" if uses_ekf2 and "NKF1" in tables else "XKF"
    fields = "PN", "PE", "PD", "VN", "VE", "VD"
    estimate, cores = _series(tables, f"{prefix}1", *fields), _series(tables, f"{prefix}1", "C")
    if not len(cores.time_s) or not len(
        estimate.time_s
    ):  # Without the field, the message is the first core's.
        return estimate
    primary = _series(tables, f"{prefix}4", "PI").cleaned()
    chosen = primary.held_at(cores.time_s) if len(primary.time_s) else 0
    rows = np.equal(cores.values, chosen)[:, 0]
    return Series(estimate.name, estimate.time_s[rows], estimate.values[rows])


def _phases(tables: Tables, other_vehicle: str, streams: list[Series]) -> list[Phase]:
    times_s = max((one.time_s for one in streams), key=len)
    if not len(times_s):
        return []
    end_s = float(np.median(times_s[-5:]))  # One damaged stamp must not lengthen the flight.
    modes = _series(tables, "MODE", "ModeNum")
    if other_vehicle:  # A plane says whether it flies. The rest have other events.
        return phases_of(modes, _series(tables, "STAT", "isFlying"), mode_name, end_s)
    events = _series(tables, "EV", "Id")
    rows = np.isin(events.values[:, 0], (ARMED, DISARMED, LAND_COMPLETE, NOT_LANDED))
    # The log starts on the ground.
    time_s = np.append(events.time_s[rows], 0.0)
    flags = np.append(events.values[rows] == NOT_LANDED, False).astype(float)
    return phases_of(modes, Series("EV", time_s, flags[:, None]), mode_name, end_s)
