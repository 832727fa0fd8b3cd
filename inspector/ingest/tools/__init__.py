"""What a tool call did to files. `activity` is the way in."""
