"""Traces on the host: their file, their wording, and their replay through the core."""
