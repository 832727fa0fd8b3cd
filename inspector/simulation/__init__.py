"""Replaying a recording with something changed, and measuring what that gains."""
