"""Setting up Wi-Fi from a phone, through a hotspot of the unit's own."""
