"""Metrics of point estimates and of PDFs, with their uncertainty, breakdowns and comparisons."""
