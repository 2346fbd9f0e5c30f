"""The flight core."""
