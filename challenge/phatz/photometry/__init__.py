"""Filters, SEDs, the IGM, dust, and the model fluxes that they give."""
