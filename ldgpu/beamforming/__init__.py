"""Images from echoes."""
