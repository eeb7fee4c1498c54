"""The server that units connect to. `app` puts it together, and `dialogue` talks with residents."""
