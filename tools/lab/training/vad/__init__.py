"""Makes the VAD's weights. It needs the `train` extra; see docs/contributing.md."""
