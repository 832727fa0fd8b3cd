"""opencode's sessions, from its database or an export."""
