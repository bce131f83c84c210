"""Photometric catalogues: their bands, their downloads, and weights that match one to another."""
