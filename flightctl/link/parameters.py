"""Reading an autopilot's parameters by name. Asking for all would quarter its stream rates."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable

from pymavlink.dialects.v20 import ardupilotmega as mavlink

BATCH, BATCH_S = 5, 0.1  # ArduPilot holds five replies at a time.
RETRY_S = 0.5
TRIES = 12  # A name that it does not know gets no answer, just as a lost request.


class Parameters:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(dict.fromkeys(names))
        self.forget()

    def forget(self) -> None:
        self._tries: dict[str, int] = defaultdict(int)
        self._retry_s: dict[str, float] = {}
        self._batch_s = -math.inf
        self._turns = itertools.cycle(self._names)
        self.values: dict[str, float] = {}
        self.settled = False  # Every name has been answered, or given up.

    @property
    def unanswered(self) -> list[str]:
        return [name for name in self._names if name not in self.values]

    def take(self, message: mavlink.MAVLink_param_value_message) -> bool:
        """Whether a known value has changed, which the autopilot announces unasked."""
        name, value = message.param_id, message.param_value
        if name not in self._names or not math.isfinite(value):
            return False
        changed: bool = self.values.get(name, value) != value
        self.values[name] = value
        return changed

    def to_refresh(self) -> list[str]:
        """The next few, round and round: the news of a change, or every answer, may be lost."""
        return list(itertools.islice(self._turns, BATCH * self.settled))

    def due(self, now_s: float) -> list[str]:
        """The names to ask for now."""
        if self.settled or now_s < self._batch_s:
            return []
        self._batch_s = now_s + BATCH_S
        overdue = [name for name in self.unanswered if now_s >= self._retry_s.get(name, now_s)]
        left = [name for name in overdue if self._tries[name] < TRIES]
        self.settled = not left and overdue == self.unanswered
        names = sorted(left, key=self._tries.__getitem__)[:BATCH]
        for name in names:
            self._tries[name] += 1
            self._retry_s[name] = now_s + RETRY_S
        return names
