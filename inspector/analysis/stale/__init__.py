"""Runbook R2: sources past their invalidation condition."""
