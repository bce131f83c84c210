"""Blind photometric-redshift challenges."""

__version__ = "0.1.0"
