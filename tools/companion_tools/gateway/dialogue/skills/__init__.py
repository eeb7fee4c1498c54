"""What code does for a resident. Each request is a module, listed in `router.REQUESTS`."""
