"""Searches and bench flights on a dask.distributed cluster.

Everything travels as a task, never as scattered data, so what a lost worker held is simply made
again on another.
"""

import contextlib
import hashlib
import logging
import operator
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from importlib import resources
from pathlib import Path
from typing import Any

import cloudpickle
import dask
import distributed
import numpy as np

from flightctl.arrays import Array
from flightctl.errors import InputError
from hil.search.workers import Item, Job, Result, shares

PATIENCE_S = 10.0
WORKERS = "Start some with `dask worker`, where the same flightctl is installed"


class Cluster:
    def __init__(self, client: distributed.Client, address: str) -> None:
        self._client, self._address = client, address

    @contextlib.contextmanager
    def sharing(self, job: Job) -> Iterator[Job]:
        client, threads = self._client, self._client.nthreads()
        parcel = client.submit(bytes, cloudpickle.dumps(job), pure=False)
        # Each worker unpacks its own copy once, and the rows then go where the copies are.
        anywhere = {"allow_other_workers": True, "pure": False}
        copies = [
            client.submit(cloudpickle.loads, parcel, workers=one, **anywhere) for one in threads
        ]
        hands = [
            copy for copy, count in zip(copies, threads.values(), strict=True) for _ in range(count)
        ]

        def shared(rows: Array) -> Array:
            parts = shares(rows, len(hands))
            futures = client.map(operator.call, hands[: len(parts)], parts, pure=False)
            return np.concatenate(self._gather(futures))

        yield shared

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """In order. dask would look for tasks of its own inside an item, so each travels sealed."""
        sealed = [cloudpickle.dumps((job, item)) for item in items]
        futures = self._client.map(_open_and_run, sealed, pure=False)[::-1]
        while futures:
            yield self._gather([futures.pop()])[0]

    def _gather(self, futures: list[Any]) -> list[Any]:
        """Waits for as long as there is a worker left, or one comes back soon."""
        while True:
            try:
                distributed.wait(futures, timeout=PATIENCE_S)
                return list(self._client.gather(futures))
            except TimeoutError:
                self.require_workers()

    def require_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=PATIENCE_S)
            same = set(self._client.run(_digest).values()) == {_digest()}
        except TimeoutError:
            raise InputError(self._address, "this cluster has no workers", WORKERS) from None
        if not same:
            raise InputError(self._address, "a worker has another version of flightctl", WORKERS)


@contextlib.contextmanager
def cluster_at(address: str) -> Iterator[Cluster]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    quiet = {"distributed.admin.large-graph-warning-threshold": "1GB"}
    try:
        with dask.config.set(quiet), distributed.Client(address, timeout=PATIENCE_S) as client:
            cluster = Cluster(client, address)
            cluster.require_workers()
            yield cluster
    except (OSError, ValueError, CancelledError, distributed.KilledWorker) as error:
        remedy = "Give the address of a running `dask scheduler`, such as tcp://127.0.0.1:8786"
        raise InputError(address, f"the cluster failed ({error})", remedy) from None


def _open_and_run(sealed: bytes) -> Any:
    job, item = cloudpickle.loads(sealed)
    return job(item)


def _digest() -> str:
    roots = [Path(str(resources.files(package))) for package in ("flightctl", "hil")]
    sources = (path.read_bytes() for root in roots for path in sorted(root.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()
