"""The forms of P(z), with per-object summaries, PIT, CRPS and risk."""
