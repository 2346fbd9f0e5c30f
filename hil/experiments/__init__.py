"""The experiments of Ng, Kim, Jordan and Sastry (2003), repeated on the simulated R-50."""
