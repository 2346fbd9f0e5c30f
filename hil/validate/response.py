"""Frequency responses and modes: of the model in hover, and as the log itself shows them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.signal import get_window

from flightctl.arrays import Array
from flightctl.maths import rotation_of, to_world
from flightctl.model.dynamics import ENVELOPE, Dynamics, shares_of
from flightctl.model.predict import accelerations_of, advance, inputs_of, next_lags, settled_lags
from flightctl.state import STEP_S, State, as_sticks, attitude_of
from hil.aircraft.base import CALM, ZERO
from hil.identify.inputs import STICKS, VARIABLES, lags_in
from hil.identify.samples import Seen

Complex = NDArray[np.complex128]
ON_AXIS = [ENVELOPE.index(name) for name in ("p_radps", "q_radps", "w_mps", "r_radps")]
BAND_RADPS = 0.5, 20.0
WINDOW_STEPS = 512
DRIFT_RADPS = 0.1
MOTIONS = ("fore-and-aft", "sideways", "vertical", "roll", "pitch", "roll", "pitch", "yaw")


class Mode(NamedTuple):
    motion: str
    growth_per_s: float
    frequency_radps: float


class Hovering:
    """The model, linearised in hover. Its state is the regression's inputs less the sticks."""

    def __init__(self, dynamics: Dynamics) -> None:
        self._dynamics = dynamics
        hover = dynamics.hover(ZERO, 0.0)
        lags = settled_lags(ZERO, dynamics.trim)
        trimmed = np.array(inputs_of(hover, rotation_of(hover.attitude), CALM, lags, dynamics.trim))
        nudges = 1e-4 * np.eye(len(trimmed))
        slopes = np.column_stack(
            [self._step(trimmed + n) - self._step(trimmed - n) for n in nudges]
        )
        kept = np.delete(np.arange(1, len(trimmed)), np.s_[STICKS.start - 1 : STICKS.stop - 1])
        self._system, self._drive = slopes[np.ix_(kept, kept)] / 2e-4, slopes[kept, STICKS] / 2e-4

    def _step(self, inputs: Array) -> Array:
        u, v, w, roll, pitch, p, q, r = inputs[VARIABLES].tolist()
        attitude = attitude_of(np.arcsin(roll / np.sqrt(1 - pitch**2)), np.arcsin(pitch), 0.0)
        rotation, sticks = rotation_of(attitude), as_sticks(inputs[STICKS].tolist())
        state = State(ZERO, attitude, to_world(rotation, (u, v, w)), (p, q, r))
        body = accelerations_of(self._dynamics.local_models, tuple(inputs.tolist()))
        lags = next_lags(lags_in(inputs), shares_of(self._dynamics.lags_s), (p, q, r), sticks)
        state = advance(state, rotation, body, STEP_S)
        return np.array(inputs_of(state, rotation_of(state.attitude), CALM, lags, sticks))

    def responses(self, frequencies_radps: Array) -> Complex:
        """By frequency and stick: the response of that stick's own axis."""
        z = np.exp(1j * frequencies_radps * STEP_S)[:, None]
        states = np.linalg.solve(
            z[..., None] * np.eye(len(self._system)) - self._system, self._drive[None]
        )
        delays = np.array([channel.delay_steps for channel in self._dynamics.channels])
        responses: Complex = states[:, ON_AXIS, range(4)] * z**-delays
        return responses

    def modes(self) -> list[Mode]:
        """What a pilot would notice: whatever grows, and swings that take a while to die."""
        size = STICKS.start - 1  # The sticks' own lags answer to nothing else.
        roots, shapes = np.linalg.eig(self._system[:size, :size])
        parts = np.abs(shapes * np.linalg.pinv(shapes).T)[: len(MOTIONS)]
        modes = []
        for root, part in zip(np.log(roots + 0j) / STEP_S, parts.T, strict=True):
            growth, frequency = float(root.real), float(root.imag)
            noticed = growth > 0.02 or 0 < -growth < 0.6 * abs(root) < 0.6 * BAND_RADPS[1]
            # A swing that takes minutes is a drift, and one that also dies away is nothing.
            swings = frequency > DRIFT_RADPS
            if noticed and frequency >= 0 and (swings or growth > 0):
                modes.append(Mode(MOTIONS[part.argmax()], growth, frequency if swings else 0.0))
        return sorted(modes, key=lambda mode: -mode.growth_per_s)


def measured_responses(seen: Seen) -> tuple[Array, Complex, Array]:
    """Frequencies; and by frequency and stick, response and coherence with the others removed."""
    samples = seen.samples
    starts = np.flatnonzero(
        (samples.age % (WINDOW_STEPS // 4) == 0) & (samples.remaining >= WINDOW_STEPS)
    )
    frequencies_radps = 2 * np.pi * np.fft.rfftfreq(WINDOW_STEPS, STEP_S)
    low, high = BAND_RADPS
    band = (low <= frequencies_radps) & (frequencies_radps <= high) & (len(starts) > 8)
    signals = np.hstack([samples.sticks, seen.inputs[:, VARIABLES][:, ON_AXIS]])
    windows = signals[starts[:, None] + np.arange(WINDOW_STEPS)]
    windows -= windows.mean(axis=1, keepdims=True)
    spectra = np.fft.rfft(windows * get_window("hann", WINDOW_STEPS)[:, None], axis=1)[:, band]
    cross = np.einsum("wfi,wfj->fij", spectra.conj(), spectra) + 1e-9 * np.eye(8)
    responses, coherences = [], []
    for stick in range(4):
        # In the inverse of the spectral matrix, each pair stands conditioned on all the rest.
        part = [0, 1, 2, 3, 4 + stick]
        inverse = np.linalg.inv(cross[:, part][:, :, part])
        pair, own, answer = inverse[:, stick, 4], inverse[:, stick, stick], inverse[:, 4, 4]
        responses.append(-pair / answer)
        coherences.append(np.abs(pair**2 / (own * answer)))
    return frequencies_radps[band], np.column_stack(responses), np.column_stack(coherences)


def gain_db(responses: Complex) -> Array:
    return np.asarray(20 * np.log10(np.abs(responses) + 1e-9))


def phase_deg(responses: Complex) -> Array:
    return np.unwrap(np.angle(responses, deg=True), period=360, axis=0)
