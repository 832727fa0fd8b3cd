"""From bytes to turns. Nothing outside this package knows a file format."""
