"""Clients of ASR, LLM and TTS servers."""
