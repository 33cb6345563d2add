"""Judges a scenario, and points at the entry that is wrong."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from difflib import get_close_matches
from functools import cache
from typing import Any, Final

from pydantic import TypeAdapter, ValidationError

from ldplugin.errors import InputError, UsageError
from ldplugin.scenario import model
from ldplugin.scenario.model import Archive, Function, Library, Object, Scenario, Undefined, Variable
from ldplugin.settings import check_partitioning

_KINDS: Final = {
    kind.__name__.lower(): kind
    for kind in (Object, Archive, Library, model.Script, Function, Variable, Undefined, model.Call)
}
_PROBLEMS_LISTED: Final = 3


class ScenarioError(InputError):
    """A scenario is malformed or contradicts itself."""


@cache
def adapter() -> TypeAdapter[Scenario]:
    return TypeAdapter(Scenario)


def validate(data: object, source: str) -> Scenario:
    """`data` is a `Scenario`, or the tables of a TOML file."""
    try:
        scenario = adapter().validate_python(data)
    except ValidationError as error:
        problems = [_explain(data, found["loc"], found["type"], found["msg"]) for found in error.errors()]
    else:
        problems = list(_contradictions(scenario))
    if problems:
        more = f"; and {len(problems) - _PROBLEMS_LISTED} more" if len(problems) > _PROBLEMS_LISTED else ""
        raise ScenarioError(source, "; ".join(problems[:_PROBLEMS_LISTED]) + more)
    return scenario


def _explain(entry: Any, location: Sequence[str | int], fault: str, message: str) -> str:
    """Turns pydantic's `files.0.object.symbols.2.function.size` into `object 'a.o', function 'f', size`."""
    steps: list[str] = []
    kind: type = Scenario
    after_index = False
    for step in location:
        if isinstance(step, int):
            entry = entry[step]
            title = _title(entry)
            steps[-1] = title or f"{steps[-1]}[{step}]"
            kind = Object if kind is Archive else kind
        elif after_index and (step in _KINDS or step == "name"):
            kind = _KINDS.get(step, kind)  # the tag of a union
        else:
            steps.append(step)
            entry = entry.get(step) if isinstance(entry, Mapping) else getattr(entry, step, None)
        after_index = isinstance(step, int)
    if fault == "unexpected_keyword_argument":
        known = [field.name for field in fields(kind) if field.name != "name"]
        close = get_close_matches(steps[-1], known, 1)
        message = f"unknown key; did you mean {close[0]}?" if close else f"unknown key; use {', '.join(known)}"
    elif fault in ("sequence_str", "is_instance_of"):
        message = "expected a list"
    elif fault == "dataclass_type":
        message = "expected a table"
    elif fault not in ("missing", "unknown_entry"):
        message += f", not {entry!r:.40}"
    return f"{', '.join(steps)}: {message[0].lower()}{message[1:]}"


def _title(entry: object) -> str | None:
    if isinstance(entry, Mapping):
        return next((f"{key} {entry[key]!r}" for key in _KINDS if key in entry), None)
    return f"{type(entry).__name__.lower()} {entry.name!r}" if hasattr(entry, "name") else None


def _repeated(names: list[str]) -> list[str]:
    return [] if len(set(names)) == len(names) else [name for name, count in Counter(names).items() if count > 1]


def _contradictions(scenario: Scenario) -> Iterator[str]:
    try:
        check_partitioning(scenario.partition, scenario.params)
    except UsageError as error:
        yield str(error)
    for name in _repeated([file.name for file in scenario.files]):
        yield f"two files are named '{name}'"
    for file in scenario.files:
        if file.name.startswith(("-", "@")):
            yield f"{_title(file)}: on a link line, this name would be an option"
        for name in _repeated([member.name for member in file.members]) if isinstance(file, Archive) else []:
            yield f"{_title(file)}: two members are named '{name}'"
    objects = model.objects_of(scenario)
    tables = {name: {symbol.name: symbol for symbol in file.symbols} for name, file in objects.items()}
    for name, file in objects.items():
        place = f"{'library' if isinstance(file, Library) else 'object'} '{name}'"
        for repeated in _repeated([symbol.name for symbol in file.symbols]):
            yield f"{place}: '{repeated}' has two entries"
        for symbol in file.symbols:
            if not isinstance(symbol, Undefined):
                for fault in _faults(symbol, tables[name], tables):
                    yield f"{place}, {_title(symbol)}: {fault}"


def _faults(
    symbol: Function | Variable, own: Mapping[str, object], tables: Mapping[str, Mapping[str, object]]
) -> Iterator[str]:
    def target(use: str) -> object:
        file, name = model.split_use(use, tables)
        return tables.get(file, {}).get(name) if file else own.get(name)

    uses = model.uses_of(symbol)
    for use in uses:
        if model.split_use(use, tables)[0] in tables and not isinstance(target(use), model.Definition):
            yield f"it uses '{use}', which that file does not define"
    if symbol.binding == "common" and (isinstance(symbol, Function) or uses or symbol.comdat):
        yield "only a variable with no references and no comdat group can be common"
    if symbol.alias_of is not None and (len(uses) > 1 or type(target(symbol.alias_of)) is not type(symbol)):
        yield "an alias uses nothing but its target, which is a definition of the same kind in the same file"
    if isinstance(symbol, Variable):
        if symbol.labels_of is not None and not isinstance(target(symbol.labels_of), Function):
            yield f"labels_of: '{symbol.labels_of}' is no function of this file"
        return
    callees = [call if isinstance(call, str) else call.to for call in symbol.calls]
    if symbol.thunk and (len(callees) != 1 or not isinstance(target(callees[0]), Function)):
        yield "a thunk calls one function, of the same file"
    yield from (f"it calls '{name}', which is a variable" for name in callees if isinstance(target(name), Variable))
    for name in (*symbol.reads, *symbol.writes):
        if isinstance(target(name), Function):
            yield f"it reads or writes '{name}', which is a function"
