"""Looking inside objects, archives and LTRANS files without linking them."""

from ldplugin.dump.files import Files, Symbol, read_files

__all__ = ["Files", "Symbol", "read_files"]
