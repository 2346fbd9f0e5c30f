"""MAVSDK, another MAVLink implementation. From version 4 it is a library, with no gRPC server."""

import contextlib
import json
from collections import defaultdict

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.messages import OUR_COMPONENT
from flightctl.safety.events import Event
from hil.bench.clocks import pseudo_terminal
from tests.flightctl.host.far import LOITER, Far, Runtime
from tests.sitl.vehicle import free_udp_port

mavsdk = pytest.importorskip("mavsdk", minversion="4")
direct = pytest.importorskip("mavsdk.plugins.mavlink_direct")
param = pytest.importorskip("mavsdk.plugins.param")


def listen(far, receiver, system_id):
    """The system, and the fields of our messages from it by their name."""
    heard = defaultdict(list)

    def take(message, _):
        if message.component_id == OUR_COMPONENT:
            heard[message.message_name].append(json.loads(message.fields_json))

    def found():
        return [one for one in receiver.get_systems() if one.get_system_id() == system_id]

    far.until(found)
    (system,) = found()
    system.listener = direct.MavlinkDirect(system)
    system.listener.subscribe_message("", take)
    return system, heard


def test_it_understands_us_as_a_ground_station_and_as_the_autopilot(policy_file, tmp_path):
    number = free_udp_port()
    with (
        mavsdk.Mavsdk(mavsdk.Configuration.create_manual(250, 190, False)) as station,
        mavsdk.Mavsdk(mavsdk.Configuration.create_manual(1, 1, False)) as autopilot,
        pseudo_terminal() as (port, name),
        Runtime(name, policy_file, tmp_path / "flight.tlog", "--forward", number) as runtime,
    ):
        station.add_any_connection(f"udpin://127.0.0.1:{number}")
        autopilot.add_any_connection("raw://")
        far = Far(port)
        far.mav.set_callback(lambda one: autopilot.pass_received_raw_bytes(bytes(one.get_msgbuf())))
        (aircraft, told), (_, commanded) = listen(far, station, 1), listen(far, autopilot, 255)
        far.engage()
        parameters = param.Param(aircraft)
        with contextlib.suppress(param.ParamError):  # It reports an unknown result, and obeys.
            parameters.select_component(OUR_COMPONENT, param.ProtocolVersion.V1)
        parameters.set_param_float("MANEUVER", 2.0)
        assert parameters.get_param_float("MANEUVER") == 2.0
        runtime.end(far, runtime.pid)
        overrides = commanded["RC_CHANNELS_OVERRIDE"]
        far.until(lambda: len(overrides) == len(far.overrides))
    assert commanded["HEARTBEAT"][0]["type"] == mavlink.MAV_TYPE_ONBOARD_CONTROLLER
    assert Event.RELEASED.text in [one["text"] for one in told["STATUSTEXT"]]
    pulses_us = [tuple(one[f"chan{i}_raw"] for i in range(1, 5)) for one in overrides]
    assert pulses_us == [sent_us for _, sent_us in far.overrides]
    requests = [(one["command"], one["param2"]) for one in commanded["COMMAND_LONG"]]
    assert (mavlink.MAV_CMD_DO_SET_MODE, LOITER) in requests
