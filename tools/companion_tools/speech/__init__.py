"""The ASR, LLM and TTS stages, on a provider's server or on an embedded model."""
