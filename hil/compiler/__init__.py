"""Compiles the plain Python that flies, for scalars and for vector registers."""
