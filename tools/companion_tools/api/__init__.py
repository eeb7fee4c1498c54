"""The read-only JSON API, from which other systems take residents, answers, concerns and units."""
