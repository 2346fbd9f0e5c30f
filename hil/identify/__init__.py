"""From flights to a model, by locally weighted regression."""
