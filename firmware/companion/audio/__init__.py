"""Signal processing: voice activity, wake phrases, echo suppression and mu-law."""
