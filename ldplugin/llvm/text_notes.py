"""What text IR has after its code: the debug information (`!N = ...`) and the summary (`^N = ...`)."""

import re
from typing import Final

from ldplugin.llvm.text_syntax import unquote
from resolution.callgraph import ADDRESS, LOAD, STORE
from resolution.llvm.ir import FULL, HOTNESS, THIN, Call, Global, Module, Ref
from resolution.walkers.code import Location

_FIELD: Final = re.compile(r'(\w+): ("[^"]*"|[!\w]+)')
_ENTRY: Final = re.compile(r'\^(\d+) = gv: \((?:name: ("[^"]*")|guid: (\d+))')
_CALL: Final = re.compile(r"callee: \^(\d+)(?:, hotness: (\w+))?")
_REFS: Final = re.compile(r"refs: \(([^)]*)\)")
_REF: Final = re.compile(r"(readonly |writeonly )?\^(\d+)")
_USES: Final = {"": ADDRESS, "readonly ": LOAD, "writeonly ": STORE}


class DebugInfo:
    def __init__(self) -> None:
        self._nodes: dict[str, str] = {}

    def add(self, line: str) -> None:
        name, _, node = line.partition(" = ")
        self._nodes[name] = node

    def _fields(self, name: str) -> dict[str, str]:
        return dict(_FIELD.findall(self._nodes.get(name, "")))

    def location(self, tokens: list[str]) -> Location | None:
        """Of a statement with a `!dbg` attachment: a location, or a subprogram, which names its file itself."""
        if "!dbg" not in tokens[:-1]:
            return None
        node = self._fields(tokens[tokens.index("!dbg") + 1])
        file = self._fields(node.get("file") or self._fields(node.get("scope", "")).get("file", ""))
        line, column = node.get("line", "0"), node.get("column", "0")
        if "filename" not in file or line == "0" or not (line + column).isdecimal():
            return None
        return Location(unquote(file["filename"]), int(line), int(column), unquote(file.get("directory", "")))


def read_summary(lines: list[str], module: Module) -> None:
    if not lines:
        return
    by_name = {value.name: value for value in module.globals}
    values: dict[str, Global] = {}
    guids: dict[str, int] = {}
    entries: list[tuple[Global, str]] = []
    for line in lines:
        match = _ENTRY.match(line)
        if match and match[2]:
            value = values[match[1]] = by_name[unquote(match[2])]
            entries.append((value, line[match.end() :]))
        elif match:
            guids[match[1]] = int(match[3])
    # Only the summary of a ThinLTO module has a hash.
    module.summary = FULL if any("hash: (0, 0, 0, 0, 0)" in line for line in lines[:1]) else THIN
    for value, text in entries:
        if "summaries:" not in text:
            continue
        fields = dict(_FIELD.findall(text))
        flags = {name for name, setting in fields.items() if setting == "1"}
        value.summarized, value.size = True, int(fields.get("insts", "0"))
        value.importable, value.live = "notEligibleToImport" not in flags, "live" in flags
        value.no_inline, value.always_inline = "noInline" in flags, "alwaysInline" in flags
        value.read_only, value.write_only = "readonly" in flags, "writeonly" in flags
        for id, hotness in _CALL.findall(text.partition("calls: ")[2].partition("))")[0]):
            hotness = hotness or HOTNESS[0]
            if id in guids:
                value.profiled_calls.append((guids[id], hotness))
            else:
                value.calls.append(Call(values[id], hotness))
        for refs in _REFS.findall(text):
            value.refs = [Ref(values[id], _USES[use]) for use, id in _REF.findall(refs) if id in values]
