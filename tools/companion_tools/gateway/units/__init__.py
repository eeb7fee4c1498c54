"""Connected units: admitting them, taking their reports, and delivering their updates."""
