"""Makes the VAD's weights. It needs the `train` extra; see docs/hearing.md."""
