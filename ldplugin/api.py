"""The Python entry: `link` decides, and `ldplugin.outputs.write` writes."""

import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Final

from ldplugin.driver import Request, run_passes
from ldplugin.errors import UsageError
from ldplugin.inputs.command import LinkCommand, from_driver_command, from_ld_arguments
from ldplugin.inputs.load import resolve_inputs
from ldplugin.result import Link, Timings

if TYPE_CHECKING:
    from resolution.partition.plan import Partitioner

WPAS: Final = ("own", "gcc")


@contextmanager
def collector_paused() -> Iterator[None]:
    """A link makes millions of objects and frees almost none, so the cycle collector could only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def parse_command(words: list[str], linker: str | None = None) -> LinkCommand:
    """A linker's arguments, or `--` and a whole link command."""
    return from_driver_command(words[1:], linker) if words[:1] == ["--"] else from_ld_arguments(words, linker)


def run_link(
    command: LinkCommand,
    partition: "str | Partitioner | None" = None,
    params: Mapping[str, int] | None = None,
    plan: bool = True,
    wpa: str = "own",
    disabled: frozenset[str] = frozenset(),
) -> Link:
    if wpa not in WPAS:
        raise UsageError(f"unknown WPA '{wpa}'; choose one of {', '.join(WPAS)}")
    timings = Timings()
    with collector_paused():
        with timings.of("resolve symbols"):
            result = Link(command, resolve_inputs(command), timings)
        run_passes(result, Request(plan, partition, params or {}, wpa, disabled))
    return result


def link(
    *arguments: str | os.PathLike[str],
    partition: "str | Partitioner | None" = None,
    params: Mapping[str, int] | None = None,
    linker: str | None = None,
    wpa: str = "own",
) -> Link:
    """Resolves, merges and partitions a link, given as the words of the `ltolink` command. Writes nothing."""
    if not arguments:
        raise UsageError("no input files")
    command = parse_command([os.fspath(argument) for argument in arguments], linker)
    return run_link(command, partition, params, wpa=wpa)
