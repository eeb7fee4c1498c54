"""What the unit reports about itself: its status and its trace."""
