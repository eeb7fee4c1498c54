"""Updates from afar: building releases, ordering them for units, and delivering them."""
