"""What to do about each finding, as data: by its code, and by who reads it."""
