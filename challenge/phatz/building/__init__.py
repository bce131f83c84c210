"""Specs, simulating or importing a challenge, and its yardsticks."""
