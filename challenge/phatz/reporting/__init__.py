"""Figures, tables and pages: a challenge's site, and the report of `phatz score`."""
