"""Tuning the classifier behind `concern`. It needs the `train` extra."""
