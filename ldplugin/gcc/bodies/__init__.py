"""Function bodies, initializers, decls and types as readable objects. `Bodies` in `access.py` is the way in."""
