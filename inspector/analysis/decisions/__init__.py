"""Runbook R3: what the window forgot."""
