"""What the companion knows of each language that it speaks."""
