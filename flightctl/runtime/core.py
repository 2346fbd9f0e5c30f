"""The flight core: checked frames and a time in, messages and events out.

It reads no clock and does no I/O, so flight, the bench and replay all drive this same object.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.link import ardupilot
from flightctl.link.framer import Frame
from flightctl.link.telemetry import Telemetry
from flightctl.paths.maneuver import maneuver_of
from flightctl.paths.placement import Placement
from flightctl.runtime.engagement import Engagement
from flightctl.runtime.modes import ModeRequest
from flightctl.runtime.setup import Setup
from flightctl.safety import monitors
from flightctl.safety.events import Consequence, Event
from flightctl.safety.switch import Switch

REPEAT_RELEASE_S = 0.5  # One frame can be lost, and the last command would then stay in force.
STREAM_FAULTS = {Event.STATE_SILENT, Event.STATE_SLOW, Event.RADIO_SILENT}
SWITCH_UNSEEN = {Event.RADIO_SILENT, Event.STALLED}
WANTED_HZ = 45


class Output(NamedTuple):
    messages: list[mavlink.MAVLink_message]
    events: list[Event]


class FlightCore:
    def __init__(self, setup: Setup) -> None:
        self._policy, self._settings = setup.policy, setup.settings
        self._maneuver = maneuver_of(setup.plan)
        self._telemetry = Telemetry(setup.settings)
        self._switch = Switch(self._objections)
        self._engagement: Engagement | None = None
        self._fallback: ModeRequest | None = None
        self._release_until_s = self._heartbeat_due_s = -math.inf
        self._called_s = math.inf
        self._heartbeats = 0
        self._told: list[Event] = []
        self.idle = True  # Neither flying nor still handing back.

    def step(self, frames: Sequence[Frame], now_s: float, stopping: bool = False) -> Output:
        """Call this for every arrival of frames, and at least every 30 ms."""
        telemetry, out = self._telemetry, Output([], [])
        telemetry.update(frames, now_s)
        faults = monitors.standing_faults(telemetry, now_s)
        if stopping:
            faults.append(Event.STOPPING)
        # What piled up meanwhile looks fresh, and may hide a move of the switch.
        if now_s - self._called_s > monitors.STATE_LIFE_S:
            faults.append(Event.STALLED)
        self._called_s = now_s
        if self._engagement:
            faults += self._engagement.faults(telemetry)
        switch_us = None if SWITCH_UNSEEN.intersection(faults) else telemetry.switch_us
        out.events.extend(self._switch.update(switch_us, faults))
        if self._switch.engaged:
            self._fly(now_s, out)
        if not self._switch.engaged:
            self._hand_back(now_s, out)
        if now_s >= self._heartbeat_due_s:
            self._each_second(faults, now_s, out)
        out.messages.extend(map(_status_text, out.events))
        self.idle = not (self._engagement or self._fallback or now_s < self._release_until_s)
        return out

    def abandon(self) -> list[mavlink.MAVLink_message]:
        """The last words of a runtime that is failing, and can wait for no answer."""
        modes = self._fallback_modes()[:1] if self._engagement else []
        system = self._settings.autopilot_system
        return [self._release(), *(ardupilot.request_mode(system, mode) for mode in modes)]

    def _release(self) -> mavlink.MAVLink_message:
        return self._override([ardupilot.RELEASE_US] * 4)

    def _fallback_modes(self) -> list[ardupilot.Mode]:
        return [ardupilot.Mode[name.upper()] for name in self._settings.fallback_modes]

    def _placement(self) -> Placement:
        assert self._telemetry.state is not None  # Or it would be a standing fault.
        return Placement(self._maneuver, self._telemetry.state, self._policy.origin.position_lag_s)

    def _objections(self) -> list[Event]:
        if self._telemetry.failsafe:
            return [Event.FAILSAFE]
        return [Event.OUTSIDE_FENCE] if self._placement().leaves(self._settings.fence) else []

    def _fly(self, now_s: float, out: Output) -> None:
        telemetry = self._telemetry
        if not self._engagement:
            self._engagement = Engagement(self._policy, self._placement(), telemetry.mode, now_s)
            self._fallback, self._release_until_s = None, -math.inf
        if telemetry.fresh and telemetry.state:
            pulses_us, events = self._engagement.step(telemetry.state, telemetry, now_s)
            if not pulses_us:
                out.events.extend(self._switch.release(events))
                return
            out.messages.append(self._override(pulses_us))
            out.events.extend(events)
        self._ask_for_mode(self._engagement.mode_request, now_s, out)

    def _hand_back(self, now_s: float, out: Output) -> None:
        if self._engagement:
            consequences = {event.consequence for event in out.events}
            flew = self._engagement.mode_request is not None
            if flew and Consequence.RELEASE not in consequences:
                self._fallback = ModeRequest(self._engagement.mode, self._fallback_modes(), now_s)
            self._engagement, self._release_until_s = None, now_s + REPEAT_RELEASE_S
        if now_s < self._release_until_s:
            out.messages.append(self._release())
        self._ask_for_mode(self._fallback, now_s, out)
        if self._fallback and self._fallback.done:
            if self._fallback.failed:
                out.events.append(Event.NO_FALLBACK)
            self._fallback = None

    def _ask_for_mode(self, request: ModeRequest | None, now_s: float, out: Output) -> None:
        if request and (mode := request.update(self._telemetry, now_s)) is not None:
            out.messages.append(ardupilot.request_mode(self._settings.autopilot_system, mode))

    def _each_second(self, faults: list[Event], now_s: float, out: Output) -> None:
        self._heartbeat_due_s = now_s + 1.0
        self._heartbeats += 1
        out.messages.append(ardupilot.heartbeat())
        # A reboot or a ground station can undo our request at any time.
        telemetry = self._telemetry
        slow = telemetry.rate_hz < WANTED_HZ or now_s - telemetry.radio_at_s > 0.1
        if slow or STREAM_FAULTS.intersection(faults) or self._heartbeats <= 3:
            out.messages.extend(ardupilot.request_streams(self._settings.autopilot_system))
        # Say what keeps us from being ready, once the link has had time to come up.
        if self._heartbeats > 3 and not self._switch.engaged:
            out.events.extend(f for f in faults if f not in self._told and f not in out.events)
            self._told = faults

    def _override(self, pulses_us: Sequence[int]) -> mavlink.MAVLink_message:
        settings = self._settings
        return ardupilot.override(settings.autopilot_system, settings.channels.sticks, pulses_us)


def _status_text(event: Event) -> mavlink.MAVLink_message:
    calm = event.consequence is Consequence.NOTICE
    severity = mavlink.MAV_SEVERITY_NOTICE if calm else mavlink.MAV_SEVERITY_WARNING
    return ardupilot.status_text(event.text, severity)
