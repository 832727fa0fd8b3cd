"""Putting a report into words, tables, JSON and HTML."""
