"""Working with units from a laptop: building, installing and updating firmware, and traces."""
