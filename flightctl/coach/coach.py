"""The core of `record`: checked frames and a time in, requests and notices out.

It sends no control, and no heartbeat either: ArduPilot would take one from our system for the
ground station's, and so miss the loss of the real one.
"""

import math
from collections import deque
from collections.abc import Sequence

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.coach import notices
from flightctl.coach.logbook import Logbook
from flightctl.coach.notices import Notice
from flightctl.link import ardupilot
from flightctl.link.advice import ADVISED_ON, Advice, advice_on
from flightctl.link.ardupilot_peer import ArduPilotPeer
from flightctl.link.framer import Frame, Packer
from flightctl.link.messages import (
    AUTOPILOT_COMPONENT,
    OUR_COMPONENT,
    request_parameter,
    request_stream,
    status_text,
)
from flightctl.link.parameters import Parameters
from flightctl.navigation.estimate import AIDING_STREAMS_HZ
from flightctl.safety.monitors import RADIO_LIFE_S
from flightctl.settings import Settings
from flightctl.state import RATE_HZ

WANTED_HZ = 45
HEAD_START_S = 2.0  # The longest that the streams wait for the parameters.
WARM_UP_S = 6.0  # For the streams to come up and be measured.
REMINDER_S = 10.0
TEXT_S = 2.0  # A ground station shows one line, and may read it aloud.
QUEUED_TEXTS = 20
# Our own filter's streams. They would nearly fill a slower line, and crowd out those of learning.
SENSORS_HZ = {ArduPilotPeer.imu_stream: RATE_HZ, **AIDING_STREAMS_HZ}
SENSORS_BAUD = 230_400


class Coach:
    def __init__(self, settings: Settings, baud: int) -> None:
        self._settings, self._system = settings, settings.autopilot_system
        self._wants_sensors = baud >= SENSORS_BAUD
        self._requester = Packer(settings.own_system, OUR_COMPONENT)
        # Texts are about the aircraft, and so come from one of its components.
        self._speaker = Packer(self._system, OUR_COMPONENT)
        self._notices: list[Notice] = []
        self._texts: deque[Notice] = deque(maxlen=QUEUED_TEXTS)
        self._told: set[str] = set()
        self._second_s = self._text_s = self._reminder_s = -math.inf
        self._heard_from_s = 0.0
        self._items_missing = 0
        self.logbook = Logbook(settings)
        calibration = ardupilot.calibration_names(settings.channels.sticks)
        self.parameters = Parameters([*calibration, *ADVISED_ON])
        self.changed: set[str] = set()  # Parameters that were set after some of the card was flown.

    @property
    def advice(self) -> list[Advice]:
        return advice_on(self.parameters.values, self._settings.channels)

    def step(self, frames: Sequence[Frame], now_s: float) -> tuple[bytes, list[Notice]]:
        """What to send, and what to show. The time starts at 0."""
        for frame in frames:
            if (frame.system, frame.component) == (self._system, AUTOPILOT_COMPONENT):
                self._take(frame, now_s)
        names = self.parameters.due(now_s) if self.logbook.hears_autopilot(now_s) else []
        requests = [request_parameter(self._system, name) for name in names]
        if now_s >= self._second_s:
            self._second_s = now_s + 1.0
            requests += self._stream_requests(now_s)
            self._review_parameters()
            self._review_flight(now_s)
        shown, self._notices = self._notices, []
        return b"".join(map(self._requester.pack, requests)) + self._next_text(now_s), shown

    def hindrances(self, now_s: float) -> list[Notice]:
        """What keeps the flight from counting in full."""
        logbook, peer = self.logbook, self.logbook.peer
        if not logbook.hears_autopilot(now_s):
            return [notices.no_autopilot(self._system)]
        if peer.heard_kind == mavlink.MAV_AUTOPILOT_PX4:
            return [notices.PX4]
        found = []
        if slow := [(hz, name) for name, hz in logbook.rates_hz(now_s).items() if hz < WANTED_HZ]:
            found.append(notices.slow_stream(*min(slow)))
        elif now_s - peer.radio.sticks_at_s > RADIO_LIFE_S:
            found.append(notices.NO_STICKS)
        elif now_s - peer.states.at_s > RADIO_LIFE_S:
            found.append(notices.OUT_OF_STEP)
        if peer.flying and peer.mode not in ardupilot.STICK_MODES:
            found.append(notices.wrong_mode(peer.mode))
        elif peer.flying and peer.mode != logbook.mode and logbook.card.flown_s:
            found.append(notices.mixed_modes(peer.mode, logbook.mode))
        return found

    def tell_once(self, notice: Notice) -> None:
        if notice.brief not in self._told:
            self._told.add(notice.brief)
            self._tell(notice)

    def _tell(self, notice: Notice) -> None:
        self._notices.append(notice)
        self._texts.append(notice)

    def _take(self, frame: Frame, now_s: float) -> None:
        if not self.logbook.hears_autopilot(now_s):
            self._heard_from_s = now_s
        self.logbook.take(frame, now_s)
        if frame.message_id == mavlink.MAVLINK_MSG_ID_PARAM_VALUE:
            message = frame.decode()
            if self.parameters.take(message) and self.logbook.card.flown_s:
                self.changed.add(message.param_id)
                self.tell_once(notices.changed(message.param_id))

    def _stream_requests(self, now_s: float) -> list[mavlink.MAVLink_message]:
        """A reboot or a ground station can undo them at any time."""
        fetching = not self.parameters.settled and now_s - self._heard_from_s < HEAD_START_S
        if fetching and self.logbook.hears_autopilot(now_s):
            return []
        peer, requests = self.logbook.peer, []
        if min(self.logbook.rates_hz(now_s).values()) < WANTED_HZ:
            requests += ardupilot.request_streams(self._system)
        [imu_hz] = peer.rates_hz([peer.imu_stream], now_s).values()
        if self._wants_sensors and imu_hz < WANTED_HZ:
            requests += [request_stream(self._system, *one) for one in SENSORS_HZ.items()]
        return requests

    def _review_parameters(self) -> None:
        for advice in self.advice:
            self.tell_once(notices.hurting(advice))
        if self.parameters.settled and self.parameters.unanswered:
            self.tell_once(notices.unanswered(self.parameters.unanswered))

    def _review_flight(self, now_s: float) -> None:
        """Remind the pilot at intervals, and at once when an item is done."""
        card = self.logbook.card
        before, self._items_missing = self._items_missing, len(card.missing)
        due = now_s >= self._reminder_s or self._items_missing < before
        if not due or now_s - self._heard_from_s < WARM_UP_S:
            return
        self._reminder_s = now_s + REMINDER_S
        for notice in self.hindrances(now_s):
            self._tell(notice)
        if self.logbook.peer.flying:
            self._tell(notices.progress(card))
        elif self.logbook.hears_autopilot(now_s) and not card.flown_s:
            self.tell_once(notices.ON_GROUND)

    def _next_text(self, now_s: float) -> bytes:
        if not self._texts or now_s < self._text_s:
            return b""
        self._text_s, notice = now_s + TEXT_S, self._texts.popleft()
        return self._speaker.pack(status_text(notice.brief, notice.warns))
