from dataclasses import replace

import numpy as np
import pytest

from flightctl.logs.read import read_flight
from flightctl.settings import Settings
from hil.aircraft.feel import feel_of
from hil.aircraft.learned import Learned
from hil.aircraft.model_noise import NoiseSource
from hil.aircraft.r50 import HOVER_ROLL_RAD, R50, TRIM
from hil.identify.inputs import AIRSPEED
from hil.identify.local import (
    AIRSPEED_PRIOR,
    BLOCK_STEPS,
    LEAST_WEIGHT,
    Regression,
    predictions,
    regression_for,
)
from hil.identify.model import identify
from hil.identify.noise import fit_noise
from hil.identify.samples import Samples
from hil.identify.structure import fit_structure


@pytest.fixture(scope="module")
def bent(flight):
    """The R-50's samples, with a drag added that grows with the square of the speed."""
    samples = Samples([flight])
    u_mps = samples.inputs(fit_structure(samples).structure)[:, 1]
    samples.outputs[:, 2] -= 0.15 * u_mps**2
    samples.outputs[:, 0] -= 0.1 * u_mps * np.abs(u_mps)
    return fit_structure(samples)


def test_the_model_answers_its_sticks_as_the_aircraft_does(model):
    learned, real = feel_of(lambda: Learned(model)).to_sticks, feel_of(R50).to_sticks
    assert np.abs(learned - real)[:51].max() < 0.05 * np.abs(real[50]).max()
    assert model.dynamics.trim == pytest.approx(TRIM, abs=0.01)
    assert model.dynamics.hover_roll_rad == pytest.approx(HOVER_ROLL_RAD, abs=0.005)


def test_the_exact_regression_is_the_weighted_least_squares_formula(bent):
    query, bandwidth_mps, output = np.array([[3.0, 0.0, 0.0]]), 2.0, 2
    count = len(bent.inputs) // BLOCK_STEPS * BLOCK_STEPS
    rows = bent.whitening.apply(output, bent.inputs, bent.samples.outputs[:, output])
    x, y = rows[:count, :-1], rows[:count, -1]
    near = (
        bent.inputs[:count, AIRSPEED]
        .reshape(-1, BLOCK_STEPS, 3)
        .mean(axis=1)
        .repeat(BLOCK_STEPS, 0)
    )
    w = np.exp(-0.5 * ((near - query) ** 2).sum(axis=1) / bandwidth_mps**2) + LEAST_WEIGHT
    priors = bent.priors[output].copy()
    priors[AIRSPEED] = priors[AIRSPEED].clip(max=AIRSPEED_PRIOR)
    beta = np.linalg.solve(x.T * w @ x + np.diag(priors), x.T * w @ y)
    assert Regression(bent, bent.whitening).coefficients(query, bandwidth_mps)[
        0, :, output
    ] == pytest.approx(beta, abs=1e-5)


def test_the_compiled_form_follows_the_exact_regression(bent):
    regression, bandwidth_mps = regression_for(bent)
    assert bandwidth_mps <= 2
    inputs = bent.inputs[bent.samples.usable][::37]
    exact = np.einsum(
        "qi,qio->qo", inputs, regression.coefficients(inputs[:, AIRSPEED], bandwidth_mps)
    )
    compiled_miss = (predictions(regression.compiled(bandwidth_mps), inputs) - exact).std(axis=0)
    linear_miss = (inputs @ bent.coefficients - exact).std(axis=0)
    assert (compiled_miss < 0.05 * exact.std(axis=0)).all()
    assert (compiled_miss[[0, 2]] < 0.25 * linear_miss[[0, 2]]).all()


def test_no_lag_or_step_reaches_across_a_gap(flight):
    whole = flight.stretches[0]
    first, second = (
        replace(whole, rows=whole.rows[p], measured=whole.measured[p]) for p in np.s_[:3000, 9000:]
    )
    apart, alone = (
        Samples([replace(flight, stretches=[first, second])]),
        Samples([replace(flight, stretches=[second])]),
    )
    structure = fit_structure(alone).structure
    assert np.array_equal(apart.inputs(structure)[3000:], alone.inputs(structure))
    assert not apart.usable[2999:3050].any()


def test_drawn_noise_is_like_the_noise_that_it_was_fitted_to(model):
    drawn = NoiseSource(model.noise, 1, np.random.default_rng(0)).draw(60_000)[:, 0]
    again = NoiseSource(
        fit_noise(drawn, np.ones(len(drawn), bool)), 1, np.random.default_rng(1)
    ).draw(60_000)[:, 0]
    for steps in 1, 50:
        a, b = (noise.reshape(-1, steps, drawn.shape[1]).sum(axis=1) for noise in (drawn, again))
        assert b.std(axis=0) == pytest.approx(a.std(axis=0), rel=0.15)
        assert np.corrcoef(b.T) == pytest.approx(np.corrcoef(a.T), abs=0.15)


def test_ardupilots_trims_are_found(data):
    dynamics = identify(
        [read_flight(data / "ardupilot-heli" / "raw_short.tlog", Settings())]
    ).model.dynamics
    assert dynamics.trim == pytest.approx((0, 0, 0, 0.208), abs=0.01)
    assert np.degrees(dynamics.hover_roll_rad) == pytest.approx(3.2, abs=0.2)
