"""A reply's sound: making it sentence by sentence, and sending it to the unit."""
