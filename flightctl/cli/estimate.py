"""estimate."""

import math
from argparse import Namespace
from collections import Counter

from flightctl.cli.terminal import emit
from flightctl.files import check_output, check_suffix, write_atomically
from flightctl.logs.columns import COLUMNS
from flightctl.logs.export.csv import flight_csv
from flightctl.navigation.aiding import CHANNELS
from flightctl.navigation.offline import Estimated, estimate_log
from flightctl.settings import read_settings

SPARSE_HZ = 10


def estimate(arguments: Namespace) -> bool:
    check_output(arguments.output, arguments.log, arguments.config)
    check_suffix(arguments.output, ".csv")
    settings = read_settings(arguments.config)
    estimated = estimate_log(arguments.log, settings, arguments.smooth)
    _, time_s, values = estimated.states
    table = dict(zip(COLUMNS[:13], (time_s, *values.T), strict=True))
    write_atomically(arguments.output, flight_csv(table | {"healthy": 1 * estimated.healthy}))

    span_s, count = time_s[-1] - time_s[0], len(time_s)
    health = {one.name.lower(): n / count for one, n in Counter(estimated.healths).most_common()}
    delay_s = estimated.calibration.gps_delay_s + settings.navigation.imu_delay_s
    innovations, warnings = _innovations(estimated), _warnings(estimated)
    facts = {
        "output": str(arguments.output),
        "samples": count,
        "duration_s": span_s,
        "origin": {**estimated.origin._asdict(), "altitude_m": estimated.origin_altitude_m},
        "health": health,
        "gps_delay_s": delay_s,
        "innovations": innovations,
        "warnings": warnings,
    }
    emit(
        arguments,
        facts,
        f"{count} states over {span_s:.0f} s: "
        + ", ".join(f"{share:.1%} {name.replace('_', ' ')}" for name, share in health.items()),
        f"GPS is {delay_s * 1000:.0f} ms late",
        f"{'Innovations':12}{'RMS':>8}{'':5}{'Normalised':>10}{'Fused':>8}{'Rejected':>10}",
        *(
            f"{name:12}{one['rms']:8.3f} {CHANNELS[name]:4}{one['normalised_rms']:10.2f}"
            f"{one['fused']:8}{one['rejected']:10}"
            for name, one in innovations.items()
        ),
        *warnings,
        f"Wrote {arguments.output}",
    )
    return True


def _innovations(estimated: Estimated) -> dict[str, dict[str, float]]:
    return {
        name: {
            "rms": math.sqrt(tally.squares / tally.fused),
            "normalised_rms": math.sqrt(tally.normalised_squares / tally.fused),
            "fused": tally.fused,
            "rejected": tally.rejected,
        }
        for name, tally in estimated.tallies.items()
        if tally.fused
    }


def _warnings(estimated: Estimated) -> list[str]:
    warnings = []
    if not estimated.tallies["compass"].fused:
        warnings.append("The log has no usable compass, so only accelerations show the heading.")
    if len(estimated.healths) > 1 and (rate_hz := 1 / estimated.states.period_s) < SPARSE_HZ:
        warnings.append(f"The IMU was logged at {rate_hz:.1f} Hz, too seldom for a good attitude.")
    if not estimated.healthy.any():
        warnings.append("The filter was never healthy, so trust neither its states nor that delay.")
    if estimated.reboots:
        warnings.append("The autopilot restarts within this log; time runs on after a gap.")
    return warnings
