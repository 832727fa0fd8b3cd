"""Where records come from, whatever format they are in."""
