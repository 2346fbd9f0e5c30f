import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link.ardupilot import Mode, request_streams
from flightctl.link.framer import Packer, scan
from flightctl.link.messages import request_parameter
from hil.bench.autopilot import Autopilot
from hil.bench.parameters import PARAMETERS


def answers(*requests, steps, kind="PARAM_VALUE"):
    autopilot = Autopilot(Mode.ACRO, {"RC1_DZ": 20})
    autopilot.receive(b"".join(map(Packer(255, 190).pack, requests)))
    data = b"".join(b"".join(autopilot.step([1500] * 8, [0.0] * 12)) for _ in range(steps))
    messages = (frame.decode() for frame in scan(data)[0])
    return [message for message in messages if message.get_type() == kind]


def test_a_parameter_is_read_by_name_or_by_index():
    (by_name,) = answers(request_parameter(1, "RC1_DZ"), steps=5)
    request = mavlink.MAVLink_param_request_read_message(1, 1, b"", by_name.param_index)
    (by_index,) = answers(request, steps=5)
    assert (by_name.param_value, by_index.param_id) == (20, "RC1_DZ")


@pytest.mark.parametrize(("system", "name"), [(1, "ABSENT"), (2, "RC1_DZ")])
def test_an_unknown_name_or_another_system_gets_no_answer(system, name):
    assert answers(request_parameter(system, name), steps=5) == []


def test_the_list_is_whole_and_quarters_the_streams():
    requests = *request_streams(1), mavlink.MAVLink_param_request_list_message(1, 1)
    listed = [(one.param_index, one.param_id) for one in answers(*requests, steps=100)]
    assert listed == list(enumerate(PARAMETERS))
    assert len(answers(*requests, steps=40, kind="ATTITUDE")) == 10
