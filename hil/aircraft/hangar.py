"""Every kind of aircraft behind one call, which can be sent to another process."""

import functools
import pkgutil
import runpy
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from flightctl.errors import InputError
from flightctl.model.file import Model
from flightctl.state import State
from hil.aircraft.base import CALM, Aircraft
from hil.aircraft.learned import Learned
from hil.aircraft.r50 import R50, Variant
from hil.aircraft.radio import StockRadio

# Makes the aircraft with its own noise, or without it for None.
Hangar = Callable[[np.random.Generator | None], Aircraft]


def hangar_of(aircraft: Model | Variant | str) -> Hangar:
    """A text is "ah1s", or a user's class as FILE.py:CLASS or MODULE:CLASS."""
    if isinstance(aircraft, Model):
        return functools.partial(Learned, aircraft)
    if isinstance(aircraft, Variant):
        return functools.partial(_r50, aircraft)
    if aircraft.lower() != "ah1s":
        _try_out(aircraft)
        return functools.partial(_own, aircraft)
    if not find_spec("jsbsim"):
        raise InputError(aircraft, "JSBSim is not installed", "Run `pip install jsbsim`")
    return functools.partial(_own, "hil.aircraft.ah1s:AH1S")


def _r50(variant: Variant, _: np.random.Generator | None) -> Aircraft:
    return StockRadio(R50(variant)) if variant.stock_radio else R50(variant)


def _own(name: str, _: np.random.Generator | None) -> Aircraft:
    return _class_of(name)()


@functools.cache
def _class_of(name: str) -> Callable[[], Aircraft]:
    source, _, attribute = name.rpartition(":")
    found: Callable[[], Aircraft] = (
        runpy.run_path(source)[attribute] if source.endswith(".py") else pkgutil.resolve_name(name)
    )
    return found


def _try_out(name: str) -> None:
    try:
        aircraft = _own(name, None)
        aircraft.step(aircraft.trim, CALM)
        if not isinstance(aircraft.state, State) or aircraft.mode not in ("ACRO", "STABILIZE"):
            raise TypeError("it needs a State as `state`, and ACRO or STABILIZE as `mode`")
    except Exception as error:  # It is the user's code, and may raise anything.
        cause = f"this is no aircraft ({type(error).__name__}: {error})"
        remedy = "Give ah1s, or FILE.py:CLASS of a class like hil.aircraft.base.Aircraft"
        raise InputError(name, cause, remedy) from None
