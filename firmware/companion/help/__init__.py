"""A call for help, as the unit keeps and shows it."""
