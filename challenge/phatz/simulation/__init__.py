"""Simulated galaxies: a population, its fluxes, and the noise of a survey."""
