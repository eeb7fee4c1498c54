"""The screen, sound, sensors and ring, through the vendor's modules. Use them from one thread."""
