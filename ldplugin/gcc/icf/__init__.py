"""Decides from their decls, bodies and initializers which symbols hold the same code or data."""
