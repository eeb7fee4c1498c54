"""Voice activity detection: features, a small network and its weights."""
