"""The flight core, and the loop and recorder around it."""
