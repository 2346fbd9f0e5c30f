"""How far a model can be trusted: forecasts on held-out flight, a verdict and a report."""
