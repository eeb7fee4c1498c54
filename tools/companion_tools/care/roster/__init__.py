"""Residents by the spreadsheet."""
