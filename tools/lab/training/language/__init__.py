"""Trains the models of concerns, requests and waiting. It needs the `train` extra."""
