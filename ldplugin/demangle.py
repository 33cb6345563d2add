"""Assembler names as people read them."""


def demangle(name: str) -> str:
    """The C++ or Rust name behind an assembler name. Any other name comes back as it is."""
    if not name.startswith(("_Z", "_R")):
        return name
    import pycxxfilt

    try:
        return pycxxfilt.demangle(name) or name
    except ValueError:
        return name
