"""What a trace is: blocks, windows, turns, and the builder that keeps them consistent."""
