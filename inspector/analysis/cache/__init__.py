"""Runbook R1: why the cache missed, and what it cost."""
