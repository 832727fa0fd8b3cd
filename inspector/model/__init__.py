"""What a trace is: content, its occurrences, windows and turns."""
