"""Loading a trace, following it, and taking reports of it."""
