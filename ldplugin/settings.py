"""How a link is to be analysed and partitioned. What the caller says wins over the link command, and that over GCC's
defaults for the objects' release and options."""

from collections.abc import Mapping
from typing import Final, NamedTuple

from ldplugin.errors import UsageError
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.driver_command import PARAM_OPTION
from resolution.ipa.options import WpaOptions
from resolution.partition.parameters import ALGORITHMS, PARAMETER_NAMES, Parameters, default_parameters
from resolution.symbols import OutputKind

_PARTITION_OPTION: Final = "-flto-partition="
_MAX_PARAMETER: Final = 2**31 - 1


class Partitioning(NamedTuple):
    algorithm: str
    parameters: Parameters


def _link_options(command: LinkCommand) -> list[str]:
    return command.driver.options if command.driver else []


def _flag(options: list[str], name: str, default: bool = False) -> bool:
    for option in reversed(options):
        if option in (f"-f{name}", f"-fno-{name}"):
            return option == f"-f{name}"
    return default


def _parameter(options: list[str], name: str, default: int) -> int:
    given = [option.removeprefix(PARAM_OPTION) for option in options if option.startswith(f"{PARAM_OPTION}{name}=")]
    return min(parse_parameter(given[-1])[1], _MAX_PARAMETER) if given else default


def _level(options: list[str]) -> int | None:
    """For the passes that a level turns on: -Os, -Oz and -Ofast are at least -O2."""
    levels = [option for option in options if option.startswith("-O")]
    return {"-O0": 0, "-Og": 0, "-O": 1, "-O1": 1}.get(levels[-1], 2) if levels else None


def _writes_ir(command: LinkCommand) -> bool:
    """GCC's `-r` gives IR again, unpartitioned, unless it is asked for machine code."""
    return command.output_kind is OutputKind.REL and "-flinker-output=nolto-rel" not in _link_options(command)


def wpa_options(command: LinkCommand, gcc_major: int, unit_options: list[list[str]]) -> WpaOptions:
    options = _link_options(command)
    level = _level(options)
    if level is None:  # then GCC takes the highest level among the objects
        level = max([_level(own) or 0 for own in unit_options], default=0)
    incremental = command.output_kind is OutputKind.REL
    usual = WpaOptions()
    return WpaOptions(
        gcc_major=gcc_major,
        shared_library=command.output_kind is OutputKind.DYN,
        incremental=incremental,
        whole_program=_flag(options, "whole-program") and not incremental,
        discover_variable_flags=_flag(options, "ipa-reference-addressable", level >= 1),
        fold_variables=_flag(options, "ipa-icf-variables", _flag(options, "ipa-icf", level >= 2)),
        merge_all_constants=_flag(options, "merge-all-constants"),
        semantic_interposition=_flag(options, "semantic-interposition", True),
        sanitizes=any(option.startswith("-fsanitize") for own in [options, *unit_options] for option in own),
        inline_only_static="-flive-patching=inline-only-static" in options,
        hot_fraction=_parameter(options, "hot-bb-frequency-fraction", usual.hot_fraction),
        called_once_insns=_parameter(options, "max-inline-functions-called-once-insns", usual.called_once_insns),
        called_once_loop_depth=_parameter(
            options, "max-inline-functions-called-once-loop-depth", usual.called_once_loop_depth
        ),
        max_devirt_targets=_parameter(options, "max-devirt-targets", usual.max_devirt_targets),
        ltrans_devirtualize=_flag(options, "devirtualize-at-ltrans"),
    )


def parse_parameter(text: str) -> tuple[str, int]:
    name, _, value = text.partition("=")
    if not (value.isascii() and value.isdecimal()):
        raise UsageError(f"--param {text}: expected NAME=NUMBER")
    return name, int(value)


def check_partitioning(algorithm: str | None, params: Mapping[str, int]) -> None:
    if algorithm is not None and algorithm not in ALGORITHMS:
        raise UsageError(f"unknown partitioning '{algorithm}'; choose one of {', '.join(ALGORITHMS)}")
    for name, value in params.items():
        if name not in PARAMETER_NAMES:
            raise UsageError(f"unknown parameter '{name}'; choose among {', '.join(PARAMETER_NAMES)}")
        lowest = 1 if name == "lto-partitions" else 0
        if not lowest <= value <= _MAX_PARAMETER:
            raise UsageError(f"--param {name}={value}: it must be between {lowest} and {_MAX_PARAMETER}")


def partitioning(
    command: LinkCommand, gcc_major: int, algorithm: str | None, params: Mapping[str, int]
) -> Partitioning:
    from_command = "balanced"
    values: dict[str, int] = {}
    for option in _link_options(command):
        if option.startswith(_PARTITION_OPTION):
            from_command = option.removeprefix(_PARTITION_OPTION)
        elif option.startswith(PARAM_OPTION) and option.split("=")[1] in PARAMETER_NAMES:
            name, value = parse_parameter(option.removeprefix(PARAM_OPTION))
            values[name] = value
    algorithm = algorithm or ("none" if _writes_ir(command) else from_command)
    values.update(params)
    check_partitioning(algorithm, values)
    parameters = default_parameters(gcc_major)._replace(**{PARAMETER_NAMES[name]: values[name] for name in values})
    if algorithm == "balanced" and parameters.min_size > parameters.max_size:
        raise UsageError(f"lto-min-partition ({parameters.min_size}) exceeds lto-max-partition ({parameters.max_size})")
    return Partitioning(algorithm, parameters)
