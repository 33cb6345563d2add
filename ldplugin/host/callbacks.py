"""The linker's answer to each callback, and the check that the plugin had a right to make it."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, Final

from ldplugin.host.interface import Level, OfferedFile, Status, Tag
from ldplugin.host.process import PluginLostError
from ldplugin.host.settings import HostSettings, PluginSpec
from ldplugin.host.trace import Event
from ldplugin.inputs.elf import ElfFile
from resolution.diagnostics import Diagnostic, Severity
from resolution.resolver.inputs import FileKind, InputFile
from resolution.symbols import SYMBOL_KINDS, SYMBOL_TYPES, VISIBILITIES, Resolution

_SEVERITIES: Final = {Level.INFO: Severity.NOTE, Level.WARNING: Severity.WARNING, Level.ERROR: Severity.ERROR}
_REGISTRATIONS: Final = {
    Tag.REGISTER_CLAIM_FILE_HOOK: "claim_file",
    Tag.REGISTER_CLAIM_FILE_HOOK_V2: "claim_file",
    Tag.REGISTER_ALL_SYMBOLS_READ_HOOK: "all_symbols_read",
    Tag.REGISTER_NEW_INPUT_HOOK: "new_input",
    Tag.REGISTER_CLEANUP_HOOK: "cleanup",
}
_SECTION_QUERIES: Final[dict[Tag, Callable[[ElfFile, int], object]]] = {
    Tag.GET_INPUT_SECTION_TYPE: ElfFile.section_type,
    Tag.GET_INPUT_SECTION_NAME: ElfFile.section_name,
    Tag.GET_INPUT_SECTION_CONTENTS: ElfFile.section_data,
    Tag.GET_INPUT_SECTION_ALIGNMENT: ElfFile.section_alignment,
    Tag.GET_INPUT_SECTION_SIZE: ElfFile.section_memory_size,
}
_ADD_SYMBOLS: Final = (Tag.ADD_SYMBOLS, Tag.ADD_SYMBOLS_V2)
_GET_SYMBOLS: Final = (Tag.GET_SYMBOLS, Tag.GET_SYMBOLS_V2, Tag.GET_SYMBOLS_V3)
_ADDITIONS: Final = (Tag.ADD_INPUT_FILE, Tag.ADD_INPUT_LIBRARY, Tag.SET_EXTRA_LIBRARY_PATH)
# The callbacks that belong to one hook. The others may be made in any.
_PHASES: Final = {
    **dict.fromkeys((*_REGISTRATIONS, Tag.GET_API_VERSION), "onload"),
    **dict.fromkeys(_ADD_SYMBOLS, "claim_file"),
    **dict.fromkeys(_GET_SYMBOLS + _ADDITIONS, "all_symbols_read"),
}


class _ViolationError(Exception):
    def __init__(self, cause: str, status: Status = Status.ERR) -> None:
        super().__init__(cause)
        self.status = status


class LoadedPlugin:
    def __init__(self, number: int, spec: PluginSpec) -> None:
        self.number = number
        self.spec = spec
        self.name = os.path.basename(spec.name)
        self.hooks = {"onload"}
        self.claims_by_v2 = False
        self.api_level = 0


class Offer:
    """What stands behind a handle."""

    def __init__(self, file: OfferedFile, elf: ElfFile | None) -> None:
        self.file = file
        self.elf = elf
        self.input = InputFile(file.name, FileKind.IR)
        self.symbols: list[tuple[Any, ...]] = []  # as the plugin gave them
        self.owner: LoadedPlugin | None = None
        self.answers: list[Resolution] | None = None  # None if the file did not join the link
        self.held = 0  # calls of get_input_file, less those of release_input_file


class Callbacks:
    """`plugin`, `hook` and `offer` say what is running."""

    def __init__(self, settings: HostSettings, tags: frozenset[Tag], first: LoadedPlugin, wrapped: list[str]) -> None:
        self._settings = settings
        self._tags = tags
        self._wrapped = wrapped
        self.plugin = first
        self.hook = "onload"
        self.offer: Offer | None = None
        self.offers: dict[int, Offer] = {}
        self.added: dict[Tag, list[str]] = {tag: [] for tag in _ADDITIONS}
        self.trace: list[Event] = []
        self.diagnostics: list[Diagnostic] = []

    def report(self, code: str, what: str, detail: str = "", severity: Severity = Severity.ERROR) -> None:
        """Names the plugin, the hook and the file."""
        files = (self.offer.file.name,) if self.offer else ()
        place = self.hook + "".join(f" for {name}" for name in files)
        message = f"{self.plugin.name} {what} in {place}" + (f": {detail}" if detail else "")
        self.diagnostics.append(Diagnostic(code, severity, message, (), files))

    def serve(self, tag: Tag, arguments: tuple[Any, ...]) -> tuple[Status, object]:
        event = Event(self.plugin.name, tag.name.lower(), False)
        self.trace.append(event)
        try:
            if _PHASES.get(tag, self.hook) != self.hook:
                raise _ViolationError(f"it belongs in {_PHASES[tag]}")
            value = self._answer(tag, event, *arguments)
            status = Status.NO_SYMS if value is None and tag in _GET_SYMBOLS else Status.OK
        except _ViolationError as violation:
            self.report("plugin-protocol", f"misused {event.name}", str(violation))
            status, value = violation.status, None
        event.result = value if tag is Tag.GET_API_VERSION and status is Status.OK else f"LDPS_{status.name}"
        return status, value

    def _answer(self, tag: Tag, event: Event, *arguments: Any) -> object:
        if tag in _REGISTRATIONS:
            self.plugin.hooks.add(_REGISTRATIONS[tag])
            self.plugin.claims_by_v2 |= tag is Tag.REGISTER_CLAIM_FILE_HOOK_V2
        elif tag is Tag.MESSAGE:
            self._message(event, *arguments)
        elif tag in _ADDITIONS:
            self._add(tag, event, *arguments)
        elif tag is Tag.GET_API_VERSION:
            return self._negotiate(event, *arguments)
        elif tag is Tag.GET_WRAP_SYMBOLS:
            event.arguments["names"] = self._wrapped
            return self._wrapped
        else:
            return self._about_file(tag, event, self._offer_of(event, arguments[0]), *arguments[1:])
        return None

    def _offer_of(self, event: Event, handle: int) -> Offer:
        offer = self.offers.get(handle)
        event.arguments["file"] = offer.file.name if offer else hex(handle)
        if offer is None:
            raise _ViolationError(f"no file has the handle {handle:#x}", Status.BAD_HANDLE)
        if offer is not self.offer and offer.owner is not self.plugin:
            raise _ViolationError(f"it did not claim {offer.file.name}, so that handle is void", Status.BAD_HANDLE)
        return offer

    def _about_file(self, tag: Tag, event: Event, offer: Offer, *arguments: Any) -> object:
        if tag in _ADD_SYMBOLS:
            self._add_symbols(tag, event, offer, *arguments)
            return None
        if tag in _GET_SYMBOLS:
            return self._get_symbols(tag, event, offer, *arguments)
        if tag is Tag.GET_INPUT_SECTION_COUNT:
            count = event.arguments["count"] = offer.elf.section_count if offer.elf else 0
            return count
        if tag in _SECTION_QUERIES:
            index = event.arguments["section"] = arguments[0]
            if offer.elf is None or not 0 <= index < offer.elf.section_count:
                raise _ViolationError(f"{offer.file.name} has no section {index}")
            return _SECTION_QUERIES[tag](offer.elf, index)
        if tag is Tag.GET_INPUT_FILE:
            offer.held += 1
        elif tag is Tag.RELEASE_INPUT_FILE:
            offer.held = max(offer.held - 1, 0)  # linkers also let a plugin release the file of its claim hook
        return offer.file

    def _message(self, event: Event, level: int, text: str) -> None:
        text = text.rstrip("\n")
        event.arguments.update(level=Level(level).name if level in list(Level) else level, text=text)
        if level not in list(Level):
            raise _ViolationError(f"there is no level {level} (the text was: {text})")
        if level == Level.FATAL:
            raise PluginLostError("plugin-fatal", "gave up", text)
        self.report("plugin-message", "said", text, _SEVERITIES[Level(level)])

    def _add(self, tag: Tag, event: Event, name: str) -> None:
        event.arguments["name"] = name
        if not name:
            raise _ViolationError("the name is empty")
        if tag is Tag.ADD_INPUT_FILE and not os.path.isfile(name):
            raise _ViolationError(f"there is no file {name}")
        self.added[tag].append(name)

    def _negotiate(self, event: Event, name: str, version: str, lowest: int, highest: int) -> int:
        event.arguments.update(plugin=name, version=version, lowest=lowest, highest=highest)
        # Level 1 is a promise of these two callbacks.
        ours = self._settings.api_level if {Tag.GET_SYMBOLS_V3, Tag.ADD_SYMBOLS_V2} <= self._tags else 0
        level = min(ours, highest)
        if level < max(lowest, 0):
            detail = f"it takes levels {lowest} to {highest}, and the linker offers at most {ours}"
            raise PluginLostError("plugin-api-level", "found no API level in common", detail)
        self.plugin.api_level = level
        return level

    def _add_symbols(self, tag: Tag, event: Event, offer: Offer, symbols: list[tuple[Any, ...]]) -> None:
        event.symbols = symbols
        if offer is not self.offer:
            raise _ViolationError(f"the symbols are for {offer.file.name}, which was claimed earlier")
        if offer.symbols:
            raise _ViolationError("the file already has its symbols")
        typed = tag is Tag.ADD_SYMBOLS_V2
        for number, (name, kind, visibility, type, section_kind, _, _, _) in enumerate(symbols):
            if not name or not isinstance(name, str):
                raise _ViolationError(f"symbol {number} has no name")
            _check_range(name, "kind", kind, len(SYMBOL_KINDS))
            _check_range(name, "visibility", visibility, len(VISIBILITIES))
            if typed:
                _check_range(name, "type", type, len(SYMBOL_TYPES))
                _check_range(name, "section kind", section_kind, 2)
        offer.symbols = symbols
        for name, kind, visibility, type, _, size, key, version in symbols:
            name = f"{name}@{version}" if version else name
            offer.input.add(
                name, SYMBOL_KINDS[kind], VISIBILITIES[visibility], SYMBOL_TYPES[type if typed else 0], size, key
            )

    def _get_symbols(self, tag: Tag, event: Event, offer: Offer, count: int | None) -> bytes | None:
        """`count` is None for all."""
        if count is not None and not 0 <= count <= len(offer.symbols):
            raise _ViolationError(f"it asks for {count} symbols of {offer.file.name}, and added {len(offer.symbols)}")
        answers = offer.answers
        if answers is None and tag is Tag.GET_SYMBOLS_V3:
            return None
        if answers is None:  # the older versions can only say that all of a file's symbols lost
            answers = [Resolution.PREEMPTED_REG] * len(offer.symbols)
        if tag is Tag.GET_SYMBOLS:
            exported = Resolution.PREVAILING_DEF_IRONLY_EXP
            answers = [Resolution.PREVAILING_DEF if one is exported else one for one in answers]
        event.symbols, event.answers = offer.symbols[:count], bytes(answers[:count])
        return event.answers

    def check_released(self) -> None:
        for offer in self.offers.values():
            if offer.held:
                who = offer.owner.name if offer.owner else "a plugin"
                message = f"{who} opened {offer.file.name} with get_input_file, and never released it"
                self.diagnostics.append(Diagnostic("plugin-leak", Severity.WARNING, message, (), (offer.file.name,)))


def _check_range(symbol: str, field: str, value: object, count: int) -> None:
    if not (isinstance(value, int) and 0 <= value < count):
        raise _ViolationError(f"symbol '{symbol}' has the {field} {value!r}, which is not between 0 and {count - 1}")
