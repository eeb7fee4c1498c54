"""Wake phrases on the host: their files, the second opinion, and training."""
