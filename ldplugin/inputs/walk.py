"""The options that give a link line its shape: groups, `--start-lib`, and the states that hold for later inputs."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ldplugin.errors import UsageError
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.options import INPUT
from ldplugin.inputs.script import parse_defsym
from resolution.resolver.inputs import Archive, Deferred, Group, InputFile, Item, LinkOptions


class State(NamedTuple):
    """The options that apply to the inputs after them, and that `--push-state` saves."""

    static: bool = False
    as_needed: bool = False
    whole_archive: bool = False
    copy_needed: bool = False
    binary: bool = False

    def after(self, option: str, value: str) -> State:
        if option in ("Bstatic", "Bdynamic", "a"):
            return self._replace(static=option == "Bstatic" or value == "archive")
        if option in ("as-needed", "no-as-needed"):
            return self._replace(as_needed=option == "as-needed")
        if option in ("whole-archive", "no-whole-archive"):
            return self._replace(whole_archive=option == "whole-archive")
        if option in ("copy-dt-needed-entries", "no-copy-dt-needed-entries"):
            return self._replace(copy_needed=option == "copy-dt-needed-entries")
        return self._replace(binary=value == "binary") if option == "format" else self


def walk_line(
    command: LinkCommand, options: LinkOptions, items: list[Item], bring: Callable[[int, str, str, State], list[Item]]
) -> State:
    """Adds to `items`, and returns the state at the end of the line.

    `bring` gives what an option that names a file brings in, from its position, name, value and state.
    """
    state = State()
    saved: list[State] = []
    levels = [items]  # the line, then each open group or --start-lib
    for position, (name, value) in enumerate(command.options):
        if name in (INPUT, "library", "script", "just-symbols"):
            if name == "library" and len(levels) == 1 and options.first_search is None:
                options.first_search = len(items)
            levels[-1] += bring(position, name, value, state)
        elif name == "defsym":
            levels[-1].append(parse_defsym(value))
        elif name == "push-state":
            saved.append(state)
        elif name == "pop-state":
            if not saved:
                raise UsageError("--pop-state without --push-state")
            state = saved.pop()
        elif name in ("start-group", "start-lib"):
            levels.append([])
        elif name in ("end-group", "end-lib"):
            if len(levels) == 1:
                raise UsageError(f"--{name} without --{name.replace('end', 'start')}")
            inner = levels.pop()
            levels[-1] += [Group(inner)] if name == "end-group" else _start_lib(inner, state)
        else:
            state = state.after(name, value)
    while len(levels) > 1:
        inner = levels.pop()
        levels[-1].append(Group(inner))
    return state


def check_options(command: LinkCommand, linker: str) -> None:
    rejected = command.rejected_option(linker)
    if rejected is not None:
        raise UsageError(f"ld.{linker} has no option {rejected}; choose a linker that does with --linker")


def is_excluded(command: LinkCommand, archive: str) -> bool:
    """By `--exclude-libs`. `archive` is a name without its folder."""
    lists = [value for option, value in command.options if option == "exclude-libs"]
    return not {"ALL", archive, archive.removesuffix(".a")}.isdisjoint(",".join(lists).replace(":", ",").split(","))


def _start_lib(items: list[Item], state: State) -> list[Item]:
    """The objects between `--start-lib` and `--end-lib` act as the members of one archive."""
    objects = [item for item in items if isinstance(item, (InputFile, Deferred))]

    def read(number: int, known_used: bool) -> InputFile:
        member = objects[number]
        return member.file() if isinstance(member, Deferred) else member

    archive = Archive("--start-lib", [member.name for member in objects], read, None)
    archive.start_lib = True
    archive.whole = state.whole_archive
    return [archive, *(item for item in items if not isinstance(item, (InputFile, Deferred)))]
