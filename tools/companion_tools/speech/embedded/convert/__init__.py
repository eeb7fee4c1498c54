"""Publishers' safetensors, rewritten once into what the runtimes load. Needs no torch."""
