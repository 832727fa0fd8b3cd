"""Putting a window together under a budget: one engine for the simulator and for `inspector.assemble`."""
