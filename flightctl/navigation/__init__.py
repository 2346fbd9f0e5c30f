"""The INS, GPS and compass Kalman filter.

`decoder` makes readings of frames, and `log_readings` of a log. The `tracker` aligns a `leg`, which
runs the `kalman` filter on its `aiding`. `navigator` does that in flight, and `offline` over a log.
"""
