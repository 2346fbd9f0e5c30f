"""Defaults that the command line shows, and so must be had without importing anything."""

DEFAULT_BAUD = 921_600
EVALUATIONS = 12_000
PILOTED_S = 339.0  # As long as the published flight.

# The bicycle's.
EPSILON, HEADING_WEIGHT, KILOMETRE_EVALUATIONS = 0.1, 0.1, 1600
SLOWEST_PACE, YOUR_PACE, FASTEST_PACE = 1 / 16, 0.25, 16.0
