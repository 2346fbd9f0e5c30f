"""What flies a helicopter, and what reads its logs."""
