"""The state, the sticks and the phases of flight in the tables of each format."""
