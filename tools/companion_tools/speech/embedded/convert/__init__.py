"""Convert published safetensors, once and without torch, into what the runtimes load."""
