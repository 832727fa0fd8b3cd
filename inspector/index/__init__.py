"""All sessions at once: a small record of each, kept in a cache, and the totals over them."""
