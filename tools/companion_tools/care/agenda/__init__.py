"""The agenda: all that the companion says at set times, and how each item is delivered."""
