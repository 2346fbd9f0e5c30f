"""Gauss-Markov noise, and the weather and sensor error that are made of it."""

import math
from collections.abc import Iterator
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from flightctl.arrays import Array
from flightctl.maths import Vector
from flightctl.state import STEP_S
from flightctl.tables import Table

GUST_TIME_S = 2.0
GUST_AXES = np.array([1.0, 1.0, 0.4])

# The error of the R-50's state estimate, in the order of a log's 12 numbers.
SENSOR_SIGMA = np.repeat([0.03 / math.sqrt(3), math.radians(0.15), 0.015, 0.005], 3)
SENSOR_TIME_S = np.repeat([1.5, 1.5, 0.3, 0.005], 3)


class Weather(Table, frozen=True):
    wind_mps: Annotated[float, msgspec.Meta(ge=0, le=30)] = 0.0
    gusts_mps: Annotated[float, msgspec.Meta(ge=0, le=10)] = 0.0  # One sigma, horizontally.


LIGHT_GUSTS = Weather(0.0, 0.6)
WINDY = Weather(5.0, 1.2)


def gauss_markov(
    random: np.random.Generator,
    sigma: Array,
    time_s: ArrayLike,
    steps: int,
    last: Array | None = None,
) -> Array:
    """`steps` samples of the shape of `sigma`, which follow `last` or start afresh."""
    keep = np.exp(-STEP_S / np.asarray(time_s))
    value = sigma * random.standard_normal(sigma.shape) if last is None else last
    samples: Array = random.standard_normal((steps, *sigma.shape)) * (sigma * np.sqrt(1 - keep**2))
    for sample in samples:
        sample += keep * value
        value = sample
    return samples


def endless(random: np.random.Generator, sigma: Array, time_s: ArrayLike) -> Iterator[list[float]]:
    last = None
    while True:
        samples = gauss_markov(random, sigma, time_s, 64, last)
        last = samples[-1]
        yield from samples.tolist()


def winds_ned_mps(weather: Weather, random: np.random.Generator) -> Iterator[Vector]:
    """The wind at each step, from a random direction."""
    bearing_rad = random.uniform(0, math.tau)
    north, east = weather.wind_mps * math.cos(bearing_rad), weather.wind_mps * math.sin(bearing_rad)
    for gust in endless(random, weather.gusts_mps * GUST_AXES, GUST_TIME_S):
        yield north + gust[0], east + gust[1], gust[2]
