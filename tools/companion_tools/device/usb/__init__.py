"""Working with one unit, over its serial port."""
