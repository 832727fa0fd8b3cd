"""Asking a model what it can still read in a window."""
