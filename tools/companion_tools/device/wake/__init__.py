"""Wake phrases on the host: their models' files, confirming a candidate, and training."""
