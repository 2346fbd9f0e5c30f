"""The other end of the serial line."""
