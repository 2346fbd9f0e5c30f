"""The control law, as pure functions that run interpreted in flight and compiled in training."""
