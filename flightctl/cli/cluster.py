"""The --cluster option."""

import contextlib
from importlib.util import find_spec
from typing import TYPE_CHECKING

from flightctl.errors import InputError

if TYPE_CHECKING:
    from hil.cluster import Cluster


def cluster_of(address: str | None) -> "contextlib.AbstractContextManager[Cluster | None]":
    if not address:
        return contextlib.nullcontext()
    if not find_spec("distributed"):
        raise InputError("--cluster", "dask is not installed", "Run `pip install distributed`")
    from hil.cluster import cluster_at

    return cluster_at(address)
