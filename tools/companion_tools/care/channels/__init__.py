"""Sending a message to a contact, through Apprise."""
