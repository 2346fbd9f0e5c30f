"""numba, with two additions: a kernel may call plain functions, and its cache follows them."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from flightctl.flatten import names_in

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero gives infinity as in NumPy, so that no check breaks up the arithmetic.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}
_registered: set[FunctionType] = set()


def kernel(function: Function, allocates: bool = True) -> Function:
    """Compile `function`, with every plain function that it reaches. Define those first.

    numba's cache notices a change only in the kernel's own file, and would go on training an old
    control law. Its file name therefore carries a digest of all the sources and constants used.
    """
    used = dict(_globals_used(cast(FunctionType, function), set()))
    files = set(Path(__file__).parent.glob("*.py"))
    digest = hashlib.sha256()
    for name, value in sorted(used.items()):
        if isinstance(value, FunctionType | type):
            files.add(Path(inspect.getfile(value)))
        elif isinstance(value, int | float | tuple):
            digest.update(f"{name}={value!r}".encode())
        if _is_plain(value) and value not in _registered:
            _registered.add(value)
            register_jitable(forceinline=True, **OPTIONS)(value)
    for source in sorted(file.read_bytes() for file in files):
        digest.update(source)
    function.__qualname__ += f"_{digest.hexdigest()[:16]}"
    return cast(Function, numba.njit(cache=True, nogil=True, _nrt=allocates, **OPTIONS)(function))


def bare_kernel(function: Function) -> Function:
    """One that makes no arrays, and so counts no references.

    Each count is a call that empties the vector registers, and threads would fight over it.
    """
    return kernel(function, allocates=False)


def _is_plain(value: object) -> bool:
    return isinstance(value, FunctionType) and not value.__module__.startswith(("numba", "numpy"))


def _globals_used(function: FunctionType, seen: set[FunctionType]) -> Iterator[tuple[str, Any]]:
    seen.add(function)
    for name in names_in(function.__code__) & function.__globals__.keys():
        value = function.__globals__[name]
        yield f"{function.__module__}.{name}", value
        if _is_plain(value) and value not in seen:
            yield from _globals_used(value, seen)
