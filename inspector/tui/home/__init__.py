"""The home screen: all sessions at once, and where to look among them."""
