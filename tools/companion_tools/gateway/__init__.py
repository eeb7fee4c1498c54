"""The service that units connect to."""
