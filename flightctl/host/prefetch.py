"""Fetching a step's functions and constants from memory all at once.

After 20 ms of sleep the caches are cold, and the interpreter would wait for each in turn.
"""

import gc
from collections.abc import Callable, Iterator
from types import FunctionType

IN_A_STEP = tuple(
    f"flightctl.{name}"
    for name in ("host", "link", "runtime", "safety", "control.controller", "paths.placement")
)


def prefetcher() -> Callable[[], object]:
    """A copy of a list counts a reference to each item, and the processor overlaps those."""
    functions = (one for one in gc.get_objects() if type(one) is FunctionType)
    ours = (one for one in functions if str(one.__module__).startswith(IN_A_STEP))
    by_address = {id(part): part for function in ours for part in _parts_of(function)}
    return [by_address[address] for address in sorted(by_address)].copy


def _parts_of(function: FunctionType) -> Iterator[object]:
    code, scope = function.__code__, function.__globals__
    if code.co_name != "__init__":
        yield from (function, code, scope, code.co_consts, *map(scope.get, code.co_names))
        yield from (one for one in code.co_consts if not isinstance(one, str))
