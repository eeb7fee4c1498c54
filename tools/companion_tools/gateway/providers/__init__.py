"""Checking the stages, knowing which of them fail, and carrying on without them."""
