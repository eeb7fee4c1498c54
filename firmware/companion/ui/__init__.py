"""The screen and the ring: `look` composes pictures, `screen` draws them, `display` chooses."""
