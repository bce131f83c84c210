"""Figures of scorecards: how one is declared and drawn, and those of redshifts."""
