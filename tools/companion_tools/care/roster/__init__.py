"""Importing residents, with their check-ins and contacts, from a spreadsheet."""
