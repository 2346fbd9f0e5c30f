"""hil physics."""

import contextlib
import socket
from argparse import Namespace

import numpy as np

from flightctl.cli.terminal import emit, note, stop_signals
from flightctl.errors import InputError
from flightctl.model.file import read_model
from hil.aircraft.hangar import hangar_of
from hil.aircraft.noise import Weather, winds_ned_mps
from hil.aircraft.r50 import REFERENCE
from hil.physics.body import Body
from hil.physics.exchange import Exchange
from hil.physics.linkage import Linkage

PATIENCE_S = 0.2  # Between looks at whether to stop.


def serve(arguments: Namespace) -> bool:
    model = read_model(arguments.model) if arguments.model else None
    if model and model.origin.mode != "ACRO":
        cause = f"it was learned in {model.origin.mode}, where sticks set angles, not servos"
        raise InputError(arguments.model, cause, "Learn a model from a flight in passthrough ACRO")
    hangar, weather = hangar_of(model or REFERENCE), Weather(arguments.wind, arguments.gusts)
    linkage = Linkage(hangar.feel, hangar.calibration or {})

    def new_body() -> Body:
        winds = winds_ned_mps(weather, np.random.default_rng(arguments.seed))
        return Body(hangar.make(None), linkage, winds)

    exchange = Exchange(new_body)
    with _listener(arguments.host, arguments.port) as link, stop_signals() as should_stop:
        host, port = link.getsockname()
        start = f"arducopter-heli --model JSON:{host} --sim-port-out {port}"
        needed = {f"RC{i}_REVERSED": 1 for i, sense in enumerate(linkage.senses, 1) if sense < 0}
        hints = (f"To fly a policy of this aircraft, set {name} to 1." for name in needed)
        facts = {"host": host, "port": port, "parameters": needed}
        emit(arguments, facts, f"Start {start}", *hints)
        while not should_stop() and not exchange.body.diverged:
            with contextlib.suppress(TimeoutError):
                _answer(link, exchange)
    _summarise(arguments, exchange.body)
    return not exchange.body.diverged


def _summarise(arguments: Namespace, body: Body) -> None:
    facts = {
        "simulated_s": body.time_s,
        "hardest_landing_mps": body.hardest_landing_mps,
        "diverged": body.diverged,
    }
    ending = "The aircraft diverged" if body.diverged else "Stopped"
    landing = f"Its hardest landing was at {body.hardest_landing_mps:.1f} m/s."
    emit(arguments, facts, f"{ending} after {body.time_s:.0f} simulated seconds. {landing}")


def _listener(host: str, port: int) -> socket.socket:
    link = socket.socket(type=socket.SOCK_DGRAM)
    link.settimeout(PATIENCE_S)
    try:
        link.bind((host, port))
    except (OSError, TypeError) as error:  # The latter for a name that cannot be encoded.
        link.close()
        cause = f"cannot listen there ({error})"
        raise InputError(f"{host}:{port}", cause, "Give another --port or --host") from None
    return link


def _answer(link: socket.socket, exchange: Exchange) -> None:
    starts = exchange.starts
    packet, sender = link.recvfrom(1024)
    if reply := exchange.answer(packet, sender):
        link.sendto(reply, sender)
    if exchange.starts > starts:
        note("ArduPilot has started: the aircraft is on the ground.")
