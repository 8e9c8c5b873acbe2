"""Echoes from scatterers."""
