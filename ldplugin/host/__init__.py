"""The linker's side of `plugin-api.h`, for shared libraries and for plugins written in Python."""

from ldplugin.host.interface import CallbackError, Level, Linker, OfferedFile, Plugin, PluginSymbol, Tag
from ldplugin.host.session import HostedLink, host_link
from ldplugin.host.settings import HostSettings, Override, PluginSpec
from resolution.symbols import OutputKind, Resolution, SymbolKind, SymbolType, Visibility

__all__ = [
    "CallbackError",
    "HostSettings",
    "HostedLink",
    "Level",
    "Linker",
    "OfferedFile",
    "OutputKind",
    "Override",
    "Plugin",
    "PluginSpec",
    "PluginSymbol",
    "Resolution",
    "SymbolKind",
    "SymbolType",
    "Tag",
    "Visibility",
    "host_link",
]
