"""Cline's sessions."""
