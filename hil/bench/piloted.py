"""An identification flight by the scripted pilot, as a ground station would log it."""

import numpy as np

from flightctl.link import ardupilot
from flightctl.link.framer import Packer
from flightctl.link.messages import OUR_COMPONENT
from flightctl.logs.recording import stamped
from flightctl.state import STEP_S
from hil.aircraft.card import card
from hil.aircraft.hangar import Hangar
from hil.aircraft.noise import Weather
from hil.bench.parameters import GROUND_STATION
from hil.bench.telemetry import SYSTEM
from hil.bench.world import World

# Simulated logs start at a fixed date, so that a seed gives the same bytes.
START_UNIX_S = 1_767_225_600.0


def piloted_log(hangar: Hangar, weather: Weather, duration_s: float, seed: int) -> bytes:
    world = World(hangar, weather, seed)
    packer = Packer(GROUND_STATION, OUR_COMPONENT)
    world.autopilot.receive(b"".join(map(packer.pack, ardupilot.request_streams(SYSTEM))))
    aims = card(world.aircraft.state.position_ned_m, duration_s, np.random.default_rng(seed))
    records = []
    for step, aim in enumerate(aims):
        if world.crashed:
            break
        records.append(stamped(world.step(b"", aim), START_UNIX_S + step * STEP_S))
    return b"".join(records)
