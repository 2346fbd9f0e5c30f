"""The learned model and the control law, compiled for rollouts."""
