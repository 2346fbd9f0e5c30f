"""The learned model: its stored form and its one-step prediction."""
