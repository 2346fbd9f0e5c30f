"""Defaults that the command line shows, and so must be had without importing anything."""

DEFAULT_BAUD = 921_600
EVALUATIONS = 12_000
PILOTED_S = 339.0  # As long as the published flight.
