"""The computer around the flight core: processes, scheduling, the disk and ground stations."""
