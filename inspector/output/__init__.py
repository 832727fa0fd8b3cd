"""Reports as JSON, text, Markdown and HTML."""
