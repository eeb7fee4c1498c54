"""The host's side of the virtual CoreS3 in boards/virtual: its room, network and flash."""
