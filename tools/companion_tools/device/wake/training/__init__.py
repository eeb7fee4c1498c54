"""Train a wake model for a phrase of which there is no recording. Start at `recipe`.

The VAD's training, in `lab.training.vad`, borrows the network, the rooms and the voices.
"""
