"""Each format of log as named tables of arrays, whatever it holds and wherever it is damaged."""
