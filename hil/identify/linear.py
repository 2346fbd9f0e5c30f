"""The regression over all the data at once."""

import numpy as np

from flightctl.arrays import Array, Mask
from flightctl.model.predict import OUTPUTS
from hil.identify.inputs import SIGNALS
from hil.identify.samples import Seen, Structure
from hil.identify.whitening import Whitening, whitening_for

_SAME_SIGNAL = SIGNALS[:, None] == SIGNALS
# Couplings that physics rules out. Tilt acts on velocity through gravity alone, but an autopilot
# that levels the aircraft turns it into a moment.
ZEROS = {
    "x_mps2": ("roll", "pitch", "r", "tail"),
    "y_mps2": ("roll", "pitch"),
    "z_mps2": ("roll", "pitch"),
    "r_radps2": ("roll", "pitch"),
}
HARD_WIRED = np.array([~np.isin(SIGNALS, ZEROS.get(output, ())) for output in OUTPUTS])


class Linear:
    def __init__(self, seen: Seen, whitening: Whitening, allowed: Mask = HARD_WIRED) -> None:
        self.seen, self.whitening = seen, whitening
        self.samples, self.structure, self.inputs = seen
        fits = []
        for output, factors in enumerate(whitening.factors):
            rows = whitening.apply(output, self.inputs, self.samples.outputs[:, output])
            gram = rows.T @ rows
            beta, prior = _relevant(gram, allowed[output])
            both = np.append(beta, -1.0)
            fits.append((beta, prior, both @ gram @ both / np.count_nonzero(factors)))
        betas, priors, misfits = map(np.array, zip(*fits, strict=True))
        self.coefficients: Array = betas.T  # By input and output.
        self.priors: Array = priors  # By output and input: how firmly each is held at zero.
        self.cost = float(np.log(misfits + 1e-12).sum())  # Comparable only under one whitening.

    def with_structure(self, structure: Structure) -> "Linear":
        return Linear(self.samples.seen_with(structure), self.whitening)

    def rewhitened(self) -> "Linear":
        residuals = self.samples.outputs - self.inputs @ self.coefficients
        return Linear(self.seen, whitening_for(residuals, self.samples.usable))


def _relevant(gram: Array, allowed: Mask) -> tuple[Array, Array]:
    """Solve, and hold at zero each signal for which there is no evidence (MacKay, 1992)."""
    xx, xy = gram[:-1, :-1], gram[:-1, -1]
    size = np.diag(xx) + 1e-9
    loosest, firmest = 1e-10 * size + 1e-6, 1e12 * size
    prior = np.where(allowed, loosest, firmest)
    for _ in range(8):
        covariance = np.linalg.inv(xx + np.diag(prior))
        beta = covariance @ xy
        determined = _SAME_SIGNAL @ (allowed * (1 - prior * np.diag(covariance)))
        wanted = np.clip(determined / (_SAME_SIGNAL @ beta**2 + 1e-30), loosest, firmest)
        prior = np.where(allowed, np.where(SIGNALS == "intercept", loosest, wanted), firmest)
    return np.linalg.solve(xx + np.diag(prior), xy) * allowed, prior
