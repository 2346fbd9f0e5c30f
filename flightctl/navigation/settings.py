"""The `[navigation]` table of the settings file."""

from typing import Annotated

import msgspec

from flightctl.tables import Table

LONGEST_GPS_DELAY_S = 0.4
Arm = Annotated[float, msgspec.Meta(ge=-10, le=10)]


class Navigation(Table, frozen=True):
    antenna_body_m: tuple[Arm, Arm, Arm] = (0.0, 0.0, 0.0)  # From the IMU.
    # East is positive. Without it, a world table gives the value at the fix.
    declination_deg: Annotated[float, msgspec.Meta(ge=-180, le=180)] | None = None
    # Where the estimate of the delay starts: ArduPilot's figure for a receiver of any kind.
    gps_delay_s: Annotated[float, msgspec.Meta(ge=0, le=LONGEST_GPS_DELAY_S)] = 0.1
    # That of ArduPilot's 20 Hz low-pass filters. No other sensor can reveal it.
    imu_delay_s: Annotated[float, msgspec.Meta(ge=0, le=0.1)] = 0.011
