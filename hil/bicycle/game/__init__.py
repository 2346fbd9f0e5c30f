"""The game. Only `play` works without pygame."""
