"""Small immutable values, each checked once where it enters."""
