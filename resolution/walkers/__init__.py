"""Walks over function bodies, whatever compiler they came from."""
