"""Finding the retrieved chunks and the memory that a program pasted into a message."""
