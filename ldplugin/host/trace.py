"""The record of every hook and callback."""

import json
from dataclasses import dataclass, field
from typing import Any, Final

from ldplugin.host.interface import PluginSymbol
from ldplugin.report.text import plural
from resolution.symbols import Resolution, SymbolKind, SymbolType, Visibility

FORMAT: Final = 1
_ENUMS: Final = {"kind": SymbolKind, "visibility": Visibility, "type": SymbolType}


@dataclass
class Event:
    plugin: str
    name: str
    is_hook: bool
    arguments: dict[str, Any] = field(default_factory=dict)
    result: object = None  # stays None if the call never returned
    symbols: list[tuple[Any, ...]] = field(default_factory=list)  # as `PluginSymbol`s
    answers: bytes | None = None

    def rows(self) -> list[dict[str, object]]:
        """The symbols that were added, or the resolutions that were given."""
        if self.answers is not None:
            pairs = zip(self.symbols, self.answers, strict=False)
            return [{"name": symbol[0], "resolution": Resolution(answer).name} for symbol, answer in pairs]
        return [_row(symbol) for symbol in self.symbols]

    def __str__(self) -> str:
        arguments = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in self.arguments.items()]
        arguments += [plural(len(self.symbols), "symbol")] if self.symbols else []
        call = f"{self.name}({', '.join(arguments)}) -> {'no return' if self.result is None else self.result}"
        return f"{self.plugin}: {call}" if self.is_hook else f"  {call}"


def _row(symbol: tuple[Any, ...]) -> dict[str, object]:
    row: dict[str, object] = PluginSymbol(*symbol)._asdict()
    for name, enum in _ENUMS.items():
        row[name] = next((member.name for member in enum if member == row[name]), row[name])
    return row


def format_text(trace: list[Event]) -> str:
    lines = []
    for event in trace:
        lines.append(str(event))
        for row in event.rows():
            words = [f"{key}={value}" for key, value in row.items() if value not in ("", 0, "DEFAULT", "UNKNOWN")]
            lines.append(f"      {row['name']} {' '.join(word for word in words if not word.startswith('name='))}")
    return "".join(line + "\n" for line in lines)


def format_json(trace: list[Event]) -> str:
    calls = [
        {
            "plugin": event.plugin,
            "kind": "hook" if event.is_hook else "callback",
            "name": event.name,
            "arguments": event.arguments,
            "result": event.result,
            "symbols": event.rows(),
        }
        for event in trace
    ]
    return json.dumps({"format": FORMAT, "calls": calls}) + "\n"
