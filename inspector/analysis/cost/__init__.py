"""Prices, and what each turn cost."""
