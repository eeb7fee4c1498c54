"""`companion talk`: a page in the browser that stands in for a virtual unit's hardware."""
