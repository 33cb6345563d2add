"""The few layout facts that vary with target and point release, which an object does not state."""

from typing import Final, NamedTuple

from ldplugin.gcc.release import Release

_EM_386: Final = 3
_EM_PPC: Final = 20
_EM_PPC64: Final = 21
_EM_S390: Final = 22
_EM_ARM: Final = 40
_EM_X86_64: Final = 62
_EM_AARCH64: Final = 183
_EM_RISCV: Final = 243

# By ELF machine: preloaded slots relative to x86-64, and strings in a target node. Only where the search starts.
_MACHINES: Final = {
    _EM_X86_64: (0, 9),
    _EM_386: (-5, 9),
    _EM_ARM: (-4, 3),
    _EM_AARCH64: (0, 2),
    _EM_RISCV: (-4, 3),
    _EM_PPC: (1, 0),
    _EM_PPC64: (-5, 0),
    _EM_S390: (0, 0),
}
_OTHER_MACHINE: Final = (-4, 0)


class Dialect(NamedTuple):
    preloaded: int  # slots of the tree cache that are filled before the stream starts
    mode_bits: int
    optimization_values: int
    optimization_words: int
    target_strings: int
    target_words: int


def likely_dialect(release: Release, machine: int) -> Dialect:
    more_slots, target_strings = _MACHINES.get(machine, _OTHER_MACHINE)
    return Dialect(
        preloaded=len(release.preloaded) + more_slots,
        mode_bits=release.mode_bits,
        optimization_values=len(release.optimization_values),
        optimization_words=release.optimization_mask_words,
        target_strings=target_strings,
        target_words=release.target_words,
    )


def choices(release: Release) -> dict[str, range]:
    """For each field of a dialect, the values that a real compiler might have."""
    values = len(release.optimization_values)
    return {
        "preloaded": range(len(release.preloaded) - 16, len(release.preloaded) + 32),
        "mode_bits": range(4, 11) if release.mode_bits_vary else range(8, 9),
        "optimization_values": range(values - 16, values + 48),
        "optimization_words": range(release.optimization_mask_words - 1, release.optimization_mask_words + 2),
        "target_strings": range(13),
        "target_words": range(128),
    }
