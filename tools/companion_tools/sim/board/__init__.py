"""The host's side of the virtual CoreS3 in boards/virtual. Start with `unit.VirtualUnit`."""
