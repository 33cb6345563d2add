"""GCC's `-flto-partition=` and `--param lto-*` options, and our own `mincut`."""

from typing import Final, NamedTuple

ALGORITHMS: Final = ("balanced", "1to1", "max", "one", "none", "cache", "mincut")


class Parameters(NamedTuple):
    partitions: int = 128  # lto-partitions
    min_size: int = 10_000  # lto-min-partition
    max_size: int = 1_000_000  # lto-max-partition


PARAMETER_NAMES: Final = {
    "lto-partitions": "partitions",
    "lto-min-partition": "min_size",
    "lto-max-partition": "max_size",
}


def default_parameters(gcc_major: int) -> Parameters:
    return Parameters(partitions=512) if gcc_major >= 16 else Parameters()
