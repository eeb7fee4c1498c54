"""Talking with a resident. `dispatch` takes a unit's messages, and starts each turn."""
