"""Identical code folding: symbols that hold the same code or data share one copy of it."""
