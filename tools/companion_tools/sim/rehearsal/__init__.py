"""A page in the browser that is a virtual unit's hardware."""
