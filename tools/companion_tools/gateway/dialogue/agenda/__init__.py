"""Speaking first: delivering a reminder, a message or a check-in, and recording its outcome."""
