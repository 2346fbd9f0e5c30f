"""Who does the work: this machine's threads, or a cluster."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from typing import Protocol, TypeVar

import numpy as np

from flightctl.arrays import Array

Item = TypeVar("Item")
Result = TypeVar("Result")
Job = Callable[[Array], Array]  # From rows to one number each, whichever rows come together.


class Workers(Protocol):
    def sharing(self, job: Job) -> contextlib.AbstractContextManager[Job]:
        """The same job, with its rows shared out."""


class Threads:
    @contextlib.contextmanager
    def sharing(self, job: Job) -> Iterator[Job]:
        count = cores()
        with ThreadPoolExecutor(count) as pool:
            yield lambda rows: np.concatenate(list(pool.map(job, shares(rows, count))))


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    with ThreadPool(cores()) as pool:  # Unlike an executor's, its threads do not hold up Ctrl-C.
        yield from pool.imap(work, items)


def shares(rows: Array, count: int) -> list[Array]:
    return np.array_split(rows, min(count, len(rows)))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
