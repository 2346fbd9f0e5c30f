"""What a log of flightctl's gives a rerun: its setup and its calls, of either version."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.errors import InputError
from flightctl.link.framer import Frame, scan
from flightctl.link.messages import Message
from flightctl.link.pulses import VALID_US, Pulses
from flightctl.logs.formats.log import Log
from flightctl.logs.formats.recording import NAMES_BY_TEXT, Recording
from flightctl.logs.recording import Header
from flightctl.runtime.calls import Call
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event
from flightctl.settings import Settings


def header_for_replay(log: Log) -> Header:
    if isinstance(log, Recording) and log.header:
        log.require_single()
        return log.header
    if isinstance(log, Recording):
        raise InputError(log.path, log.no_header, "`flightctl report` still shows the flight")
    cause = "`flightctl fly` did not write this log, so it holds no commands to compare"
    raise InputError(log.path, cause, "Give --policy to see what a policy would have commanded")


def logged_calls(log: Recording) -> Iterator[Call]:
    """The flight core's, from the start up to the first hole in the log."""
    assert log.header
    expected = 0
    for entry in log.entries():
        if not entry.rescue and entry.number > expected:
            return
        if not entry.rescue and entry.number == expected:  # A new writer may repeat a few.
            expected, call = expected + 1, entry.call
            yield as_first_version(call, log.header.setup) if log.header.version == 1 else call


def as_first_version(call: Call, setup: Setup) -> Call:
    """Its pulses and events as they show in what was sent, which is all that version logged."""
    texts = (message.text for message in _sent(call, mavlink.MAVLINK_MSG_ID_STATUSTEXT))
    events = [Event[NAMES_BY_TEXT[text]] for text in texts if text in NAMES_BY_TEXT]
    return replace(call, events=events, pulses_us=overridden_us(call, setup.settings))


def overridden_us(call: Call, settings: Settings) -> Pulses:
    for message in _sent(call, mavlink.MAVLINK_MSG_ID_RC_CHANNELS_OVERRIDE):
        pulses_us = tuple(getattr(message, f"chan{one}_raw") for one in settings.channels.sticks)
        if pulses_us[0] in VALID_US:
            return pulses_us
    return ()


def setup_for_rerun(header: Header) -> Setup:
    """The first version added no probes to its commands."""
    return (
        msgspec.structs.replace(header.setup, probes=False) if header.version == 1 else header.setup
    )


def _sent(call: Call, message_id: int) -> Iterator[Message]:
    return map(Frame.decode, scan(b"".join(call.sent), {message_id}, whole=True)[0])
