"""What to fly: figures and missions, and their timing."""
