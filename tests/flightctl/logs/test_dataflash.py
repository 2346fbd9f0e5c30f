import struct
from pathlib import Path

import numpy as np
import pytest

from flightctl.errors import InputError
from flightctl.logs.read import log_in, read_log, streams_of
from flightctl.settings import Settings
from tests.flightctl.logs.motion import error_of, read, swaying

FORMATS = {
    "PARM": ("QNf", "TimeUS,Name,Value"),
    "MODE": ("QB", "TimeUS,ModeNum"),
    "EV": ("QB", "TimeUS,Id"),
    "ANG": ("Qfff", "TimeUS,Roll,Pitch,Yaw"),
    "RATE": ("Qfffffff", "TimeUS,R,P,Y,ROut,POut,AOut,YOut"),
    "RCIN": ("QHHHH", "TimeUS,C1,C2,C3,C4"),
    "XKF1": ("QBffffff", "TimeUS,C,PN,PE,PD,VN,VE,VD"),
    "XKF4": ("QBb", "TimeUS,C,PI"),
}
CHANNEL = {"MIN": 1100, "TRIM": 1520, "MAX": 1900, "DZ": 20, "REVERSED": 0}
PARAMETERS = {f"RC{n}_{item}": value for n in range(1, 5) for item, value in CHANNEL.items()}
PARAMETERS |= {"RCMAP_ROLL": 1, "RCMAP_PITCH": 2, "RCMAP_THROTTLE": 3, "RCMAP_YAW": 4}
PARAMETERS |= {"H_FLYBAR_MODE": 1, "H_TAIL_TYPE": 1, "PILOT_THR_FILT": 0, "FRAME_CLASS": 6}
PARAMETERS |= {"RC2_REVERSED": 1, "IM_ACRO_COL_EXP": 0.4}


def mixed(pulses_us):
    """What passthrough gives the mixer, with PARAMETERS."""
    roll, pitch, _, yaw = (
        int(4500 * (pulse - 1520) / (380 if pulse > 1520 else 420)) / 4500 for pulse in pulses_us
    )
    collective = (1000 * (pulses_us[2] - 1120) // 780 - 500) / 500
    return roll, -pitch, 0.5 + 0.2 * collective**3 + 0.3 * collective, yaw


def records(changes=None, mixer=lambda _, pulses_us: mixed(pulses_us), mode=1):
    """Twelve seconds in which the second filter core flies and the first is astray."""
    yield from (("PARM", 0, *item) for item in (PARAMETERS | (changes or {})).items())
    yield from [("MODE", 0, mode), ("EV", 0, 28)]
    for step, row in enumerate(swaying(np.arange(600) / 50)):
        time_us, pulses_us = 20_000 * step, [round(1500 + 500 * stick) for stick in row[12:]]
        yield "ANG", time_us, *np.degrees(row[3:6])
        yield "RATE", time_us, *np.degrees(row[9:12]), *mixer(step / 50, pulses_us)
        if step % 2 == 0:
            yield "XKF1", time_us, 0, *row[:3] + 5, *row[6:9]
            yield "XKF1", time_us, 1, *row[:3], *row[6:9]
            yield "XKF4", time_us, 0, 1
        if step % 5 == 0:
            yield "RCIN", time_us, *pulses_us


def binary(rows):
    numbers = {name: number for number, name in enumerate(FORMATS)}
    layouts = {name: "<" + codes.replace("N", "16s") for name, (codes, _) in FORMATS.items()}

    def record(number, layout, *values):
        values = (value.encode() if isinstance(value, str) else value for value in values)
        return b"\xa3\x95" + bytes([number]) + struct.pack(layout, *values)

    formats = (
        record(128, "<BB4s16s64s", numbers[name], 3 + struct.calcsize(layouts[name]), name, *texts)
        for name, texts in FORMATS.items()
    )
    return b"".join([*formats, *(record(numbers[k], layouts[k], *values) for k, *values in rows)])


def opened(data):
    return log_in(data, Path("test.bin"), Settings())


def text(rows):
    formats = [("FMT", 1, 1, name, *texts) for name, texts in FORMATS.items()]
    return "".join(", ".join(map(str, row)) + "\r\n" for row in [*formats, *rows]).encode()


@pytest.mark.parametrize("written", [binary, text])
def test_the_sticks_are_recovered_through_trim_reversal_and_expo(written):
    flight = read(written(records()))
    (stretch,) = flight.stretches
    assert flight.duration_s > 11.8
    assert error_of(stretch).max() < 0.0011  # Half a microsecond.
    assert flight.calibration["RC2_REVERSED"] == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"changes": {"H_FLYBAR_MODE": 0}}, "RCIN at 10 Hz.*H_FLYBAR_MODE is 0.*flightctl record"),
        ({"changes": {"PILOT_THR_FILT": 2}}, "PILOT_THR_FILT=0"),
        ({"changes": {"RCMAP_YAW": 6}}, r"RCMAP_YAW is 6.*\[channels\]"),
        ({"changes": {"RC1_MAX": 0}}, "do not fit together"),
        ({"changes": {"RC2_REVERSED": 0}}, r"differs from \d+% of the logged sticks"),
        ({"changes": {"FRAME_CLASS": 1}}, "a multirotor"),
        ({"mode": 0}, "not flown in ACRO"),
        ({"mode": 5}, "only in LOITER"),
    ],
)
def test_what_is_not_exact_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        read(binary(records(**options)))


def test_a_change_of_mode_whose_record_is_lost_ends_the_stretch():
    def mixer(time_s, pulses_us):
        return mixed(pulses_us) if time_s < 8 else (0, 0, 0.5, 0)

    (stretch,) = read(binary(records(mixer=mixer))).stretches
    assert 7.5 < len(stretch.rows) / 50 <= 8


def test_every_whole_record_survives_a_cut():
    rows = [("EV", time_us, 28) for time_us in range(1, 6)]
    data = binary(rows)
    for lost in range(48):
        times_us = opened(data[: len(data) - lost])["EV"]["TimeUS"]
        assert times_us.tolist() == list(range(1, 1 + (60 - lost) // 12))


def test_a_record_within_a_record_is_none():
    inner = binary([("EV", 7, 28)])[-12:] + b"\xa3\x95\x02\x01"
    data = binary([("EV", 1, 28), ("PARM", 2, inner, 0), *[("EV", 3, 18)] * 2])
    assert opened(data)["EV"]["TimeUS"].tolist() == [1, 3, 3]


@pytest.mark.parametrize("written", [binary, text])
def test_a_zeroed_block_is_a_gap(written):
    data = written(records())
    middle = len(data) // 2
    before, after = read(data[:middle] + bytes(4096) + data[middle + 4096 :]).stretches
    assert len(before.rows) + len(after.rows) > 520
    assert max(error_of(before).max(), error_of(after).max()) < 0.005


def test_it_tells_what_the_tlog_of_the_same_flight_tells(data):
    path = data / "ardupilot-heli" / "raw_short"
    ours, theirs = (
        streams_of(read_log(path.with_suffix(suffix), Settings()), Settings())
        for suffix in (".bin", ".tlog")
    )
    shifts_s = np.arange(-20, 21) / 1000
    for one, other in zip(ours.series, theirs.series, strict=True):
        one, other = one.within(73, 210), other.within(74, 209)
        one = one._replace(values=np.unwrap(one.values, axis=0))
        expected = np.unwrap(other.values, axis=0)
        errors = [np.std(one.at(other.time_s + shift_s) - expected, axis=0) for shift_s in shifts_s]
        assert np.abs(shifts_s[np.argmin(errors, axis=0)]).max() <= 0.002
        assert np.max(errors[20]) < 0.01
    (stretch,) = read(path.with_suffix(".bin").read_bytes()).stretches
    assert 139 < len(stretch.rows) / 50 <= 140.1
