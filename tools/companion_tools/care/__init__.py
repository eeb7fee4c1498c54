"""Looking after residents between conversations: the agenda, calls for help and who is told."""
