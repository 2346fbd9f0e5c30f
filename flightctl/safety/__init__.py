"""Named events, their consequences, and who has the aircraft."""
