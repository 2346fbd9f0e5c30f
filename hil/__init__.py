"""What stands in for the aircraft, and what is learned on it."""
