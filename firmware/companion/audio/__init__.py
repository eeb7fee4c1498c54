"""From microphone samples to "somebody spoke": VAD, end of utterance, mu-law."""
