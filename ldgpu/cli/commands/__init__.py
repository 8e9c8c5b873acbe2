"""A module per command. Each defines a function, or a Typer group, of its own name."""
