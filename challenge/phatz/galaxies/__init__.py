"""The sky model: galaxies as fitted to real catalogues. Drawn from, it is a simulator; evaluated, a photo-z code.

Functions that take `xp` run on NumPy's arrays or PyTorch's, so that the fit and the product share their equations.
"""
