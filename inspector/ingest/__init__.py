"""From bytes to turns. Nothing outside this package knows a file format or a provider's message shapes."""
