"""Making a unit ready for a home: installing it over USB, and enrolling it in the database."""
