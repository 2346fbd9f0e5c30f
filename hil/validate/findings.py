"""Everything that the validation report shows, and the same as plain numbers."""

import msgspec
import numpy as np

from flightctl.arrays import Array
from flightctl.logs.card import Card, Item
from flightctl.model.dynamics import ENVELOPE
from flightctl.state import CONTROLS, STEP_S
from hil.identify.model import Identified
from hil.identify.samples import Samples, state_in
from hil.validate.held_out import BASELINE, HORIZON_STEPS, HeldOut, correlations
from hil.validate.response import BAND_RADPS, Hovering, gain_db, measured_responses, phase_deg
from hil.validate.words import Words


class Findings:
    def __init__(self, identified: Identified) -> None:
        self.model, fit, held_out, self.evidence = identified
        self.held_out_s = held_out.steps * STEP_S
        self.horizons_s = np.arange(1, HORIZON_STEPS + 1) * STEP_S
        self.squared_errors = held_out.comparison()
        self.bands = held_out.bands()
        self.words, self._hovering = Words(self.model), Hovering(self.model.dynamics)
        self.frequencies_radps = np.geomspace(*BAND_RADPS, 60)
        self.responses = self._hovering.responses(self.frequencies_radps)
        self.measured = measured_responses(fit.seen)
        fitted = HeldOut(fit, fit.seen, fit.samples.settled)
        self.fitted_correlation = correlations(fitted.on_axis(fit.models))
        self.airspeeds_mps = fit.regression.airspeeds_mps
        self.still_to_fly = _still_to_fly(fit.samples)

    @property
    def summary(self) -> list[str]:
        ours, linear = (
            np.sqrt(self.squared_errors[name][-1, :3].sum()) for name in ("model", BASELINE)
        )
        return [
            f"On {self.held_out_s:.0f} s of held-out flight, the velocity 1 s ahead is off by "
            f"{ours:.2f} m/s (a linear model: {linear:.2f} m/s).",
            f"The truth lies inside the two-sigma band {self.bands.inside.mean():.0%} of the time.",
        ]

    def facts(self) -> dict[str, object]:
        def by_variable(table: Array) -> dict[str, object]:
            return dict(zip(ENVELOPE, table.T.tolist(), strict=True))

        def by_control(**tables: Array) -> dict[str, object]:
            return {
                c: {k: v[..., i].tolist() for k, v in tables.items()}
                for i, c in enumerate(CONTROLS)
            }

        dynamics, (frequencies_radps, measured, coherence) = self.model.dynamics, self.measured
        return {
            "good_enough": not self.model.problems,
            "problems": msgspec.to_builtins(self.model.problems),
            **msgspec.to_builtins(self.model.origin),
            "held_out_s": self.held_out_s,
            "bandwidth_mps": self.model.bandwidth_mps,
            "hover_roll_rad": dynamics.hover_roll_rad,
            "hover_pitch_rad": dynamics.hover_pitch_rad,
            "channels": dict(zip(CONTROLS, msgspec.to_builtins(dynamics.channels), strict=True)),
            "evidence": by_control(
                **self.evidence._asdict(), fitted_correlation=self.fitted_correlation
            ),
            "modes": [mode._asdict() for mode in self._hovering.modes()],
            "envelope": dynamics.flown,
            "still_to_fly": [item.name for item in self.still_to_fly],
            "horizons_s": self.horizons_s.tolist(),
            "squared_errors": {name: by_variable(e) for name, e in self.squared_errors.items()},
            "inside_band": by_variable(self.bands.inside),
            "response": {
                "frequencies_radps": self.frequencies_radps.tolist(),
                **by_control(gain_db=gain_db(self.responses), phase_deg=phase_deg(self.responses)),
            },
            "measured_response": {
                "frequencies_radps": frequencies_radps.tolist(),
                **by_control(
                    gain_db=gain_db(measured), phase_deg=phase_deg(measured), coherence=coherence
                ),
            },
        }


def _still_to_fly(samples: Samples) -> list[Item]:
    card = Card()
    for k, age in enumerate(samples.age.tolist()):
        if age == 0:
            card.interrupt()
        if age % 1000 == 0 and not card.missing:
            break
        card.update(state_in(samples.states[k].tolist()), samples.sticks[k].tolist())
    return card.missing
