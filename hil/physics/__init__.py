"""An aircraft as the physics of ArduPilot's simulator, through its JSON interface."""
