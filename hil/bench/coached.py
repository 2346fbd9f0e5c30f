"""The pilot of `hil serve`, who flies the card when `record` asks for it."""

from collections.abc import Callable, Iterator

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightctl.coach.notices import progress
from flightctl.defaults import PILOTED_S
from flightctl.link.messages import OUR_COMPONENT
from flightctl.logs.card import Card
from hil.aircraft.base import ZERO
from hil.aircraft.card import card
from hil.aircraft.pilot import Aim
from hil.bench.streams import HEARTBEAT
from hil.bench.trial import STILL, Trial

TEXT = mavlink.MAVLINK_MSG_ID_STATUSTEXT
BEGIN = progress(Card()).brief  # No runtime says this, and `record` does until an item is done.


class Coached:
    def __init__(self, trial: Trial, seed: int, tell: Callable[[str], None]) -> None:
        self._trial, self._random, self._tell = trial, np.random.default_rng(seed), tell
        self._aims: Iterator[Aim] = iter(())

    def attend(self) -> None:
        trial, idle = self._trial, self._trial.errand is STILL
        for frame in trial.heard:
            if (frame.message_id, frame.component) == (HEARTBEAT, OUR_COMPONENT):
                self._aims = iter(())  # A runtime has taken the place of `record`, which has none.
            elif frame.message_id == TEXT and frame.decode().text == BEGIN and idle:
                self._tell(f"The pilot flies the card for `record`, in {PILOTED_S:.0f} s.")
                self._aims = card(ZERO, PILOTED_S, self._random)
        trial.errand = next(self._aims, STILL)
