"""Work that may block, on a thread of its own."""

import errno
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")


class Background(Generic[Item]):
    """Hands items to `consume`. If a disk or terminal stalls for long, the surplus is dropped."""

    def __init__(
        self, consume: Callable[[list[Item]], None], capacity: int, patience_s: float
    ) -> None:
        """`patience_s` is how long the last items are waited for."""
        self._consume, self._capacity, self._patience_s = consume, capacity, patience_s
        self._queue: SimpleQueue[Item | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.error: OSError | None = None  # The latest, even if it has passed.

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._queue.put(None)
        self._thread.join(self._patience_s)
        if self._thread.is_alive():
            self._fall_behind()

    def put(self, item: Item) -> None:
        if self._queue.qsize() < self._capacity and self._thread.is_alive():
            self._queue.put(item)
        else:
            self._fall_behind()

    def _fall_behind(self) -> None:
        self.error = OSError(errno.ENOBUFS, "writing fell too far behind")

    def _run(self) -> None:
        closing = False
        while not closing:
            items = [self._queue.get(), *(self._queue.get() for _ in range(self._queue.qsize()))]
            closing = items[-1] is None
            try:
                self._consume([item for item in items if item is not None])
            except OSError as error:
                self.error = error
