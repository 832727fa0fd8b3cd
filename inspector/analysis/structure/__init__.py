"""Findings about how windows are put together, whatever the cache or the sources did."""
