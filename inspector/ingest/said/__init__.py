"""Hearing what the person said. Nothing here builds a window, so that a hook can afford to import it."""
