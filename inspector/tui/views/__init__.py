"""The six views. Each turns the view state into lines, and none is a widget."""
