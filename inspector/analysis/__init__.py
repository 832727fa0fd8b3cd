"""What a trace means: cache misses, stale sources, lost decisions and the findings about them."""
