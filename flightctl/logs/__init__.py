"""Flight logs, read into 50 Hz state and controls."""
