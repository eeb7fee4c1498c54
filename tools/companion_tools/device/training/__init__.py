"""What training the VAD and a wake model share: synthesized sounds, scenes and the network."""
