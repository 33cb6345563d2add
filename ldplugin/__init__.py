"""ltolink: a linker-plugin simulator."""

from ldplugin.api import link
from ldplugin.errors import LtolinkError
from resolution.symbols import Resolution

__all__ = ["LtolinkError", "Resolution", "link"]
