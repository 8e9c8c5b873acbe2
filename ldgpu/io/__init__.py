"""Files, a module per format."""
