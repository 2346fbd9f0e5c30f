import sys

from flightctl.host.prefetch import prefetcher
from flightctl.runtime.endpoint import Endpoint
from tests.flightctl.logs.flights import flown


def test_it_covers_what_a_step_runs_through():
    (setup, calls), run = flown(), set()
    endpoint = Endpoint(setup)
    fetched = set(map(id, prefetcher()()))
    for call in calls[:400]:
        endpoint.call(call.received, call.now_s)
    sys.setprofile(lambda frame, *_: run.add(frame.f_code))
    call = endpoint.call(calls[400].received, calls[400].now_s)
    sys.setprofile(None)
    assert call.pulses_us
    assert sum(id(code) in fetched for code in run) > 0.85 * len(run)
