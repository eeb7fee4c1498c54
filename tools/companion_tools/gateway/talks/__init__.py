"""A responder's live talk, from their browser to the resident's unit at whichever gateway."""
