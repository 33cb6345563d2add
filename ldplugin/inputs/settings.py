"""The options that hold for a whole link, gathered for the resolver."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from ldplugin.demangle import demangle
from ldplugin.errors import UsageError
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.script_lexer import Lexer
from ldplugin.inputs.version_script import parse_dynamic_list, parse_version_nodes
from resolution.resolver.inputs import Demand, LinkOptions, Request

_DEMANDS: Final = {"undefined": Demand.UNDEFINED, "require-defined": Demand.REQUIRED}
_BUILT_IN_LISTS: Final = {
    "dynamic-list-cpp-new": ("operator new*", "operator delete*"),
    "dynamic-list-cpp-typeinfo": ("typeinfo name for*", "typeinfo for*"),
}
# Whether undefined symbols are allowed in objects, and in shared libraries.
_UNRESOLVED_METHODS: Final = {
    "ignore-all": (True, True),
    "report-all": (False, False),
    "ignore-in-object-files": (True, False),
    "ignore-in-shared-libs": (False, True),
}
_Z_KEYWORDS: Final = {"defs": "no-undefined", "undefs": "allow-undefined", "muldefs": "allow-multiple-definition"}


def link_options(command: LinkCommand, linker: str, open_script: Callable[[str], Lexer]) -> LinkOptions:
    options = LinkOptions(command.output_kind, linker)
    options.hosted = command.hosted
    options.lacks_start_up = command.lacks_start_up
    options.demangle = demangle
    for name, value in command.options:
        if name == "z":
            name = _Z_KEYWORDS.get(value, name)
        if name in _DEMANDS:
            options.requests.append(Request(value, _DEMANDS[name]))
        elif name == "undefined-glob":
            options.undefined_globs.add(value)
        elif name == "entry":
            options.entry = value
        elif name == "wrap":
            options.wrapped.append(value)
        elif name in ("init", "fini"):
            options.init_and_fini[name == "fini"] = value
        elif name in ("gc-sections", "no-gc-sections"):
            options.gc_sections = name == "gc-sections"
        elif name in ("export-dynamic", "no-export-dynamic"):
            options.export_dynamic = name == "export-dynamic"
        elif name == "version-script":
            parse_version_nodes(open_script(value), options.version_script)
        elif name in ("dynamic-list", "export-dynamic-symbol-list"):
            parse_dynamic_list(open_script(value), options.dynamic_list)
        elif name == "export-dynamic-symbol":
            options.dynamic_list.add(value)
        elif name == "dynamic-list-data":
            options.dynamic_list_data = True
        elif name in _BUILT_IN_LISTS:
            for pattern in _BUILT_IN_LISTS[name]:
                options.dynamic_list.add(pattern, cxx=True)
        else:
            _set_strictness(options, name, value)
    return options


def _set_strictness(options: LinkOptions, name: str, value: str) -> None:
    if name in ("allow-multiple-definition", "no-allow-multiple-definition"):
        options.allow_multiple_definition = name == "allow-multiple-definition"
    elif name in ("allow-undefined", "no-undefined"):
        options.allow_undefined = name == "allow-undefined"
    elif name in ("allow-shlib-undefined", "no-allow-shlib-undefined"):
        options.allow_shlib_undefined = name == "allow-shlib-undefined"
    elif name in ("warn-unresolved-symbols", "error-unresolved-symbols"):
        options.warn_unresolved = name == "warn-unresolved-symbols"
    elif name == "ignore-unresolved-symbol":
        options.ignored_unresolved.append(value)
    elif name == "unresolved-symbols":
        if value not in _UNRESOLVED_METHODS:
            raise UsageError(f"--unresolved-symbols takes one of {', '.join(_UNRESOLVED_METHODS)}, not '{value}'")
        options.allow_undefined, options.allow_shlib_undefined = _UNRESOLVED_METHODS[value]
