"""A flight as one offline page."""
