"""Calls for help: the escalation machine, which decides who is told, and what they read."""
