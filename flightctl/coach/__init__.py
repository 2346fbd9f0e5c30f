"""What `record` tells the pilot: the state of the link, and what is still to be flown."""
