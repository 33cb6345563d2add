"""Where libraries and scripts are looked for."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import Final, final

_GNU_LD_FOLDERS: Final = ("/usr/local/lib", "/lib", "/usr/lib")
_GOLD_FOLDERS: Final = ("/lib", "/usr/lib")


@final
class SearchPath:
    def __init__(self, sysroot: str) -> None:
        self.sysroot = "" if sysroot == "/" else sysroot
        self.folders: list[str] = []
        self.built_in: list[str] = []

    def rooted(self, path: str) -> str:
        """A leading `=` or `$SYSROOT` stands for the sysroot."""
        for prefix in ("=", "$SYSROOT"):
            if path.startswith(prefix):
                return self.sysroot + path.removeprefix(prefix)
        return path

    def add(self, folder: str) -> None:
        self.folders.append(self.rooted(folder))

    def use_built_in_folders(self, linker: str) -> None:
        """The folders that a native linker searches last. lld and mold have none."""
        folders = _GNU_LD_FOLDERS if linker == "bfd" else _GOLD_FOLDERS if linker == "gold" else ()
        multiarch = getattr(sys.implementation, "_multiarch", f"{os.uname().machine}-linux-gnu")
        suffixes = (f"/{multiarch}", "64", "")
        self.built_in = [self.sysroot + folder + suffix for suffix in suffixes for folder in folders]

    def search(self, names: list[str], more: list[str]) -> Iterator[str]:
        for folder in [*self.folders, *map(self.rooted, more), *self.built_in]:
            for name in names:
                if os.path.isfile(f"{folder}/{name}"):
                    yield f"{folder}/{name}"

    def libraries(self, name: str, static: bool) -> Iterator[str]:
        """The candidates for `-lNAME`, best first."""
        if name.startswith(":"):
            return self.search([name[1:]], [])
        return self.search([f"lib{name}.a"] if static else [f"lib{name}.so", f"lib{name}.a"], [])

    def script(self, name: str, more: list[str]) -> str | None:
        return name if os.path.exists(name) else next(self.search([name], more), None)

    def script_inputs(self, name: str, script: str, beside_script: bool) -> Iterator[str]:
        """The candidates for a file that a script names, best first."""
        path = self.rooted(name)
        absolute = os.path.isabs(name)
        if absolute and self.sysroot and os.path.realpath(script).startswith(os.path.realpath(self.sysroot) + os.sep):
            path = self.sysroot + name
        beside = f"{os.path.dirname(script) or '.'}/{name}"
        if beside_script and path == name and not absolute and os.path.isfile(beside):
            yield beside
        if os.path.isfile(path):
            yield path
        if not os.path.isabs(path):
            yield from self.search([name], [])
