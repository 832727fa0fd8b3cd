"""What runs beside a coding agent, on each of its turns: the hook and the status line. Every import here counts."""
