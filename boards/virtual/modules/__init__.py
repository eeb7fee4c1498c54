"""Stand-ins for the unit's built-in modules. The firmware must not use what they lack."""
