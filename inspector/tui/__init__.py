"""The Textual app. It draws what a report holds and works nothing out itself."""
