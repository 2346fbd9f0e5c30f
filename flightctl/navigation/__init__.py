"""The INS, GPS and compass Kalman filter."""
