"""Wake phrases: their models and the spotter."""
