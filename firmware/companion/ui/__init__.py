"""What the ring and the screen show, as plain data. Nothing here draws."""
