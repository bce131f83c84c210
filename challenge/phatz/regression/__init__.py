"""The regression gate: codes on small seeded challenges, compared with their baselines."""
