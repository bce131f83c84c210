"""Tomographic bins and their n(z): entries, metrics, the forecast, and the methods that make them."""
