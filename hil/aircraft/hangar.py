"""Every kind of aircraft behind one call, which can be sent to another process."""

import functools
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from flightctl.errors import InputError
from flightctl.model.file import Model
from hil.aircraft.base import Aircraft
from hil.aircraft.learned import Learned
from hil.aircraft.own import REMEDY, Own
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
    if aircraft.lower() == "ah1s":
        if not find_spec("jsbsim"):
            raise InputError(aircraft, "JSBSim is not installed", "Run `pip install jsbsim`")
        return _ah1s
    if ":" not in aircraft:
        raise InputError(aircraft, "this names no class", f"{REMEDY}. The R-50 is the default")
    return functools.partial(_own, aircraft)


def _r50(variant: Variant, _: np.random.Generator | None) -> Aircraft:
    return StockRadio(R50(variant)) if variant.stock_radio else R50(variant)


def _ah1s(_: np.random.Generator | None) -> Aircraft:
    from hil.aircraft.ah1s import AH1S

    return AH1S()


def _own(name: str, _: np.random.Generator | None) -> Aircraft:
    return Own(name)
