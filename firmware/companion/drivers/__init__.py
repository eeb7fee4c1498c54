"""The board, its sound, sensors and ring, through the vendor's modules. Use one thread."""
