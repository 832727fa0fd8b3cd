"""Turning a framework's messages into OpenAI Chat messages for `fit`, and what is left of those back again."""

PLACE = "inspector_place"
"""A field that `fit` does not know, and so hands back. It says where a message or a part came from."""
