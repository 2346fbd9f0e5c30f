"""Work that may block, kept out of the loop."""

import errno
import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")
PERIOD_S = 0.1
LAST_CHANCE_S = 5.0


class Background(Generic[Item]):
    """Hands items to `consume` on another thread, ten times a second.

    The queue is bounded: if the disk or terminal stalls for long, the oldest items are dropped.
    """

    def __init__(self, consume: Callable[[list[Item]], None], capacity: int) -> None:
        self._consume = consume
        self._queue: deque[Item] = deque(maxlen=capacity)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.put = self._queue.append
        self.error: OSError | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(LAST_CHANCE_S)

    def _run(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(PERIOD_S)
            if len(self._queue) == self._queue.maxlen:
                self.error = OSError(errno.ENOBUFS, "writing fell too far behind")
            try:
                self._consume([self._queue.popleft() for _ in range(len(self._queue))])
            except OSError as error:
                self.error = error
