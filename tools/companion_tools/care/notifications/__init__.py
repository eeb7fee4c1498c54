"""The outbox, through which every contact is told of anything, and what is posted to it."""
