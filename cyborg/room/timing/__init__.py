"""Measures the lags of monitors and amplifiers, with a photodiode and hardware triggers."""
