"""Ports, MAVLink framing and ArduPilot's conventions."""
