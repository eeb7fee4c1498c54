"""Keeping the gateway talking when an ASR, LLM, TTS or judge fails, and probing them."""
