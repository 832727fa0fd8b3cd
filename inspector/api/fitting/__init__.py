"""The steps of `inspector.fit`: read the body, group it into units, select among them, and edit the body."""
