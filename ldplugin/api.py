"""The Python entry: `link` for users, and `run_link` under it and under the command."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Final

from ldplugin.collector import collector_paused
from ldplugin.driver import Request, run_passes
from ldplugin.errors import UsageError
from ldplugin.inputs.command import LinkCommand, from_driver_command, from_ld_arguments
from ldplugin.inputs.load import resolve_inputs
from ldplugin.inputs.options import INPUT
from ldplugin.result import Link, Timings

if TYPE_CHECKING:
    from ldplugin.nouns.result import Result
    from ldplugin.scenario import AnyFile, Scenario
    from resolution.partition.custom import PartitionFunction

WPAS: Final = ("own", "gcc")


def parse_command(words: list[str], linker: str | None = None) -> LinkCommand:
    """A linker's arguments, or `--` and a whole link command."""
    return from_driver_command(words[1:], linker) if words[:1] == ["--"] else from_ld_arguments(words, linker)


def scenario_path(command: LinkCommand) -> str | None:
    """The scenario that the command has in place of real inputs, if any."""
    paths = [value for name, value in command.options if name == INPUT and value.lower().endswith(".toml")]
    if len(paths) > 1:
        raise UsageError(f"{paths[1]}: a link takes one scenario, and this one has {paths[0]}")
    return paths[0] if paths else None


def check_params(params: Mapping[str, object]) -> None:
    for name, value in params.items():
        if type(value) is not int:
            raise UsageError(f"parameter {name}: expected a whole number, not {value!r}")


def run_link(
    command: LinkCommand,
    partition: "str | PartitionFunction | None" = None,
    params: Mapping[str, int] | None = None,
    plan: bool = True,
    wpa: str = "own",
    disabled: frozenset[str] = frozenset(),
    linker: str | None = None,
    scenario: "Scenario | None" = None,
    jobs: int | None = None,
) -> Link:
    """`linker` is one that the user named; it overrides a scenario's own. A `scenario` must have been validated."""
    if wpa not in WPAS:
        raise UsageError(f"unknown WPA '{wpa}'; choose one of {', '.join(WPAS)}")
    if wpa == "gcc" and partition == "mincut":
        raise UsageError("GCC's own WPA has no mincut; ask for it as a what-if on GCC's graph")
    path = scenario_path(command)
    with collector_paused():
        if scenario is None and path is None:
            timings = Timings()
            with timings.of("resolve symbols"):
                result = Link(command, resolve_inputs(command), timings)
        else:
            from ldplugin.scenario.described import described_link

            if wpa == "gcc":
                raise UsageError("GCC's own WPA needs real objects, and this link is a scenario")
            result = described_link(command, scenario, path, linker)
            assert result.scenario is not None
            partition, params = partition or result.scenario.partition, {**result.scenario.params, **(params or {})}
        result.choice, result.disabled, result.jobs = partition, disabled, jobs
        request = Request(plan, None, params or {}, wpa, disabled)
        if partition is not None:
            from ldplugin.repartition import partitioner_for

            request = request._replace(partition=partitioner_for(result, partition))
        run_passes(result, request)
    return result


def link(
    *inputs: "str | os.PathLike[str] | AnyFile | Scenario",
    command: "str | Iterable[str | os.PathLike[str]] | None" = None,
    partition: "str | PartitionFunction | None" = None,
    params: Mapping[str, int] | None = None,
    linker: str | None = None,
    wpa: str = "own",
    cwd: str | os.PathLike[str] = os.curdir,
) -> "Result":
    """Resolves, merges and partitions a link. Writes nothing.

    `inputs` are a linker's paths and options, in which described files or a scenario may stand for the paths.
    Or `command` is a whole link command, such as `gcc -flto a.o b.o -o out`.
    """
    from ldplugin.nouns.result import Result, in_folder
    from ldplugin.settings import check_partitioning

    check_params(params or {})
    check_partitioning(None if callable(partition) else partition, params or {})
    if command is not None:
        from ldplugin.inputs.words import split_words

        if inputs:
            raise UsageError("give either inputs or a whole command, not both")
        inputs = ("--", *(split_words(command) if isinstance(command, str) else command))
    if not inputs:
        raise UsageError("no input files")
    words = [os.fspath(item) for item in inputs if isinstance(item, str | os.PathLike)]
    scenario = None
    if len(words) < len(inputs):
        from ldplugin.scenario.described import scenario_of

        scenario, words = scenario_of(inputs)
    folder = os.path.abspath(cwd)
    with in_folder(folder):
        found = run_link(parse_command(words, linker), partition, params, wpa=wpa, linker=linker, scenario=scenario)
    return Result(found, folder)
