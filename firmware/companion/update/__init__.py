"""Releases and changes of settings from afar, as docs/updates.md describes."""
