"""Task performance of ideal and human observers."""
