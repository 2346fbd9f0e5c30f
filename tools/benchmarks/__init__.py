"""Each command beside its peer. `tools/bench` runs these."""
