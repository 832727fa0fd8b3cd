"""What the Claude Agent SDK and `claude -p --output-format stream-json` print."""
