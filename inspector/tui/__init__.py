"""The Textual app. It draws what a report holds."""
