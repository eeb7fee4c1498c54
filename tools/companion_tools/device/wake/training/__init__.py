"""Makes a model for a phrase of which there is no recording."""
