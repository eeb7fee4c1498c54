"""Updates from afar: building and signing releases, ordering them, and following progress."""
