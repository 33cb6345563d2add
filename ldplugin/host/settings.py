"""Which plugins to load, and what sort of linker to play for them."""

from __future__ import annotations

from typing import Final, NamedTuple

from ldplugin.errors import UsageError
from ldplugin.host.interface import Plugin, Tag
from ldplugin.inputs.options import Option
from resolution.symbols import Resolution

MAX_API_LEVEL: Final = 1
_QUICK_HOOK_SECONDS: Final = 60.0


class PluginSpec(NamedTuple):
    source: str | Plugin  # a shared library, a .py file, or an instance
    options: list[str]

    @property
    def name(self) -> str:
        return self.source if isinstance(self.source, str) else type(self.source).__name__


class Override(NamedTuple):
    """A false answer. Without `file` it is for the prevailing copy, or else for every mention."""

    symbol: str
    resolution: Resolution
    file: str = ""


class HostSettings(NamedTuple):
    omit: frozenset[Tag] = frozenset()
    api_level: int = MAX_API_LEVEL
    overrides: tuple[Override, ...] = ()
    timeout: float | None = None  # for each call of a hook
    real_linker: str | None = None

    def time_limit(self, hook: str) -> float | None:
        """No default is right for `all_symbols_read`, which compiles the whole program."""
        return self.timeout or (None if hook == "all_symbols_read" else _QUICK_HOOK_SECONDS)

    def tags(self, linker: str) -> frozenset[Tag]:
        return frozenset(Tag) - self.omit - {Tag.GOLD_VERSION if linker == "bfd" else Tag.GNU_LD_VERSION}


def plugins_of(options: list[Option]) -> list[PluginSpec]:
    plugins: list[PluginSpec] = []
    for name, value in options:
        if name == "plugin":
            plugins.append(PluginSpec(value, []))
        elif name == "plugin-opt":
            if not plugins:
                raise UsageError(f"-plugin-opt={value} has no -plugin before it")
            plugins[-1].options.append(value)
    return plugins


def parse_tag(text: str) -> Tag:
    name = text.strip().upper().removeprefix("LDPT_")
    for tag in Tag:
        if name in (tag.name, str(tag.value)):
            return tag
    raise UsageError(f"unknown tag '{text}'; choose among {', '.join(tag.name.lower() for tag in Tag)}")


def parse_override(text: str) -> Override:
    target, _, answer = text.rpartition("=")
    file, _, symbol = target.rpartition(":")
    resolution = Resolution.__members__.get(answer.upper().removeprefix("LDPR_"))
    if not symbol or resolution is None:
        choices = ", ".join(Resolution.__members__)
        raise UsageError(f"--plugin-resolve={text}: expected [FILE:]SYMBOL=RESOLUTION, with one of {choices}")
    return Override(symbol, resolution, file)
