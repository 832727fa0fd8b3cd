"""One reader for each agent or kind of log."""
