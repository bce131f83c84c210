"""Specs, building a challenge, its ledger, and closing it."""
