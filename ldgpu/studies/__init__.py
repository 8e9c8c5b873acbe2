"""Sweeps and the papers' experiments."""
