"""The six views. Each turns a scene into lines, and none is a widget."""
