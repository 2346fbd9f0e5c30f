"""The scripted pilot's identification flight, as a ground station logs it, and its model."""

from pathlib import Path

import numpy as np

from flightctl.defaults import PILOTED_S
from flightctl.link import ardupilot
from flightctl.link.framer import Packer
from flightctl.link.messages import OUR_COMPONENT
from flightctl.logs.read import flight_in
from flightctl.logs.recording import stamped
from flightctl.model.file import Model
from flightctl.settings import Settings
from flightctl.state import STEP_S
from flightctl.tables import Table
from hil.aircraft.card import card
from hil.aircraft.hangar import Hangar
from hil.aircraft.noise import LIGHT_GUSTS, Weather
from hil.bench.parameters import GROUND_STATION
from hil.bench.script import Seconds
from hil.bench.telemetry import SYSTEM
from hil.bench.world import World

# Simulated logs start at a fixed date, so that a seed gives the same bytes.
START_UNIX_S = 1_767_225_600.0
LOG_SEED = 1000  # Never one of a trial's, so that a policy meets new gusts.


class PilotedLog(Table, frozen=True):
    """The flight that a policy is learned from, where none is given."""

    seconds: Seconds = PILOTED_S
    weather: Weather = LIGHT_GUSTS


def piloted_log(hangar: Hangar, weather: Weather, duration_s: float, seed: int) -> bytes:
    world = World(hangar, weather, seed)
    packer = Packer(GROUND_STATION, OUR_COMPONENT)
    world.autopilot.receive(b"".join(map(packer.pack, ardupilot.request_streams(SYSTEM))))
    aims = card(world.aircraft.state.position_ned_m, duration_s, np.random.default_rng(seed))
    records = []
    for step, aim in enumerate(aims):
        if world.diverged:
            break
        records.append(stamped(world.step(b"", aim), START_UNIX_S + step * STEP_S))
    return b"".join(records)


def model_by_flying(hangar: Hangar, log: PilotedLog) -> Model:
    """The model knows the aircraft from the bytes of the scripted pilot's log alone."""
    from hil.identify.model import identify  # numba is slow to load, and a log alone needs none.

    data = piloted_log(hangar, log.weather, log.seconds, LOG_SEED)
    return identify([flight_in(data, Path("piloted.tlog"), Settings())]).model
