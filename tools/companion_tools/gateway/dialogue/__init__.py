"""Talking with a resident: conversations, their turns, and each utterance and reply."""
