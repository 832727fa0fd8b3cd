"""Writing traces: from Python, and from any program through a proxy."""
