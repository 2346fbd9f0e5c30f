"""A what-if beside the flight."""

from dataclasses import dataclass

import numpy as np

from flightctl.arrays import Array
from flightctl.errors import InputError
from flightctl.link.pulses import CENTRE_US, UNIT_US
from flightctl.logs.formats.log import Table
from flightctl.logs.formats.recording import PULSES
from flightctl.logs.overview import Overview
from flightctl.logs.series import Span, during, rms
from flightctl.logs.sources import GROUPS
from flightctl.logs.whatif.open_loop import WhatIf
from flightctl.safety.events import Event
from flightctl.state import CONTROLS, STEP_S


@dataclass(frozen=True)
class Comparison:
    table: Table  # For each of the what-if's commands.
    apart_us: Array  # From the logged commands or, where there are none, the pilot's sticks.
    closed: bool
    identical: bool | None  # None unless the same states were answered by flightctl.
    objections: dict[Event, float]

    def facts(self) -> dict[str, object]:
        time_s, differing = self.table["time_s"], np.flatnonzero(self.apart_us.any(axis=1))
        return {
            "closed_loop": self.closed,
            "identical": self.identical,
            "commands": len(time_s),
            "from_s": time_s[0],
            "to_s": time_s[-1],
            "first_difference_s": time_s[differing[0]] if len(differing) else None,
            "rms_difference_us": dict(zip(CONTROLS, rms(self.apart_us).tolist(), strict=True)),
            "error_m": self._rms_m("error_m") if self.closed else None,
            "flown_error_m": self._rms_m("flown_error_m"),
            "hand_backs_s": {event.name.lower(): at_s for event, at_s in self.objections.items()},
        }

    def lines(self) -> list[str]:
        time_s, apart_us = self.table["time_s"], self.apart_us
        span = f"from {time_s[0]:.2f} s to {time_s[-1]:.2f} s"
        if self.closed:
            flown_m = self._rms_m("flown_error_m")
            lines = [
                f"Simulated {span}, under that flight's disturbances, it stays "
                f"{self._rms_m('error_m'):.3f} m from its path (RMS)"
                + ("." if flown_m is None else f"; the flight stayed {flown_m:.3f} m from its own.")
            ]
        else:
            lines = [f"{len(time_s):,} commands {span}, for the logged states."]
        if apart_us.any():
            pairs = zip(CONTROLS, rms(apart_us), np.abs(apart_us).max(axis=0), strict=True)
            each = ", ".join(f"{name} {mean:.1f} ({most:.0f})" for name, mean, most in pairs)
            first_s = time_s[apart_us.any(axis=1).argmax()]
            lines.append(
                f"From {first_s:.2f} s its commands differ from the log's, "
                f"in µs RMS (most): {each}."
            )
        else:
            same = "Its commands are identical to the log's."
            lines.append(
                "The log has more commands, but these agree." if self.identical is False else same
            )
        return lines + [
            f"At {at_s:.2f} s it would have handed back: {event.text}."
            for event, at_s in self.objections.items()
        ]

    def _rms_m(self, column: str) -> float | None:
        errors_m = self.table.get(column, np.empty(0))
        known = np.isfinite(errors_m)
        return float(rms(errors_m[known])) if known.any() else None


def compared(flight: Overview, what_if: WhatIf, span_s: Span, closed: bool) -> Comparison:
    groups = what_if.overview.groups
    if "commands" not in groups or not len(groups["commands"].within(*span_s).time_s):
        cause = "the policy is never engaged"
        if np.isfinite(span_s).any():
            cause += " within that time"
        if flight.setup and flight.log.losses:
            cause += " before the log's first damage"
        raise InputError(flight.log.path, cause, "Fly on from a moment with --closed-loop --from S")
    _, time_s, ours_us = groups["commands"].within(*span_s)
    table: Table = {"time_s": time_s, **dict(zip(PULSES, ours_us.T, strict=True))}
    logged, identical = flight.groups.get("commands"), None
    if logged:
        theirs_us = logged.held_at(time_s + (STEP_S / 2 if closed else 1e-6))
        if not closed:
            identical = np.array_equal(logged.within(*span_s).values, ours_us)
    else:
        theirs_us = np.rint(CENTRE_US + UNIT_US * flight.groups["sticks"].at(time_s))
    table |= {f"flown_{name}": one for name, one in zip(PULSES, theirs_us.T, strict=True)}
    for name in ("error", "position", "attitude") if closed else ():
        table |= zip(GROUPS[name], groups[name].held_at(time_s).T, strict=True)
    if errors := flight.groups.get("error"):
        engaged = during(flight.engagements_s, time_s)
        table["flown_error_m"] = np.where(engaged, errors.at(time_s)[:, 0], np.nan)
    objections = {
        e: at_s for e, at_s in what_if.objections.items() if span_s[0] <= at_s <= span_s[1]
    }
    return Comparison(table, ours_us - theirs_us, closed, identical, objections)
