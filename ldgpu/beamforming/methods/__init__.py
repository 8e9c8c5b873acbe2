"""The reductions of aperture data to an image."""
