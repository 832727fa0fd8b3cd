"""Every finding in words, for text, JSON, HTML and the app alike."""
