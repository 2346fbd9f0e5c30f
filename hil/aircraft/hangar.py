"""Every kind of aircraft in one form, which can be sent to another process."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec

import numpy as np

from flightctl.errors import InputError
from flightctl.model.file import Model
from hil.aircraft.base import Aircraft
from hil.aircraft.feel import feel_of
from hil.aircraft.learned import Learned
from hil.aircraft.own import REMEDY, Own
from hil.aircraft.r50 import R50, Variant
from hil.aircraft.radio import StockRadio

Random = np.random.Generator | None


class Hangar:
    """One kind of aircraft. `make` takes the source of its own noise, or None to have none."""

    def __init__(
        self, make: Callable[[Random], Aircraft], calibration: Mapping[str, float] | None = None
    ) -> None:
        self.make = make
        self.calibration = calibration  # Of the radio that a model was learned through.
        self.feel = feel_of(lambda: make(None))


def hangar_of(aircraft: Model | Variant | str) -> Hangar:
    """A text is "ah1s", or a user's class as FILE.py:CLASS or MODULE:CLASS."""
    if isinstance(aircraft, Model):
        return Hangar(partial(Learned, aircraft), aircraft.origin.calibration)
    if isinstance(aircraft, Variant):
        return Hangar(partial(_r50, aircraft))
    if aircraft.lower() == "ah1s":
        if not find_spec("jsbsim"):
            raise InputError(aircraft, "JSBSim is not installed", "Run `pip install jsbsim`")
        return Hangar(_ah1s)
    if ":" not in aircraft:
        raise InputError(aircraft, "this names no class", f"{REMEDY}. The R-50 is the default")
    return Hangar(partial(_own, aircraft))


def _r50(variant: Variant, _: Random) -> Aircraft:
    return StockRadio(R50(variant)) if variant.stock_radio else R50(variant)


def _ah1s(_: Random) -> Aircraft:
    from hil.aircraft.ah1s import AH1S

    return AH1S()


def _own(name: str, _: Random) -> Aircraft:
    return Own(name)
