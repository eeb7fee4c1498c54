"""A turn's audio and messages, to and from the gateway."""
