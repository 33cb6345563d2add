"""Sizes and offsets of types, by a module's `target datalayout`."""

from typing import Final, final

from resolution.llvm.ir import Type, deeper
from resolution.wide import product

_FLOAT_BITS: Final = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}
_DEFAULTS: Final = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32"


def _round_up(size: int, alignment: int) -> int:
    return size + -size % alignment


def _natural(size: int) -> int:
    return 1 << max(size - 1, 0).bit_length()


@final
class Layout:
    """All results are in bytes. What has no size, such as an opaque struct, takes none."""

    def __init__(self, description: str) -> None:
        self._alignments: dict[str, int] = {}  # by `i64`, `f80` or `v128`
        self._pointers: dict[int, tuple[int, int]] = {}  # by address space
        self._known: dict[Type, tuple[int, int]] = {}
        self._depth = 0
        for entry in f"{_DEFAULTS}-{description}".split("-"):
            fields = entry.split(":")
            if entry.startswith("p") and len(fields) > 2:
                self._pointers[int(fields[0][1:] or "0")] = int(fields[1]) // 8, max(int(fields[2]) // 8, 1)
            elif entry.startswith(("i", "f", "v")) and len(fields) > 1:
                self._alignments[fields[0]] = max(int(fields[1]) // 8, 1)

    def size(self, type: Type) -> int:
        return self._measure(type)[0]

    def offsets(self, struct: Type) -> list[int]:
        """Of each field, and then of the end of the last."""
        offsets: list[int] = []
        end = 0
        for field in struct.elements:
            size, alignment = self._measure(field)
            offsets.append(end if struct.packed else _round_up(end, alignment))
            end = offsets[-1] + size
        return [*offsets, end]

    def _measure(self, type: Type) -> tuple[int, int]:
        known = self._known.get(type)
        if known is None:
            self._depth = deeper(self._depth)
            size, alignment = self._unpadded(type)
            self._depth -= 1
            known = self._known[type] = _round_up(size, alignment), alignment
        return known

    def _unpadded(self, type: Type) -> tuple[int, int]:
        kind = type.kind
        if kind == "struct":
            alignments = [self._measure(field)[1] for field in type.elements]
            return self.offsets(type)[-1], max(alignments) if alignments and not type.packed else 1
        if kind == "array":
            size, alignment = self._measure(type.elements[0])
            return product(size, type.count), alignment
        if kind == "pointer":
            return self._pointers.get(type.count, self._pointers[0])
        bits = product(self._bits(type.elements[0]), type.count) if kind == "vector" else self._bits(type)
        size = (bits + 7) // 8
        if kind == "vector" or kind in _FLOAT_BITS:
            return size, self._alignments.get(f"{'v' if kind == 'vector' else 'f'}{bits}", _natural(size))
        # An integer takes after the next wider one that is described, or else the widest.
        widths = sorted([int(name[1:]) for name in self._alignments if name.startswith("i")])
        return size, self._alignments[f"i{next((width for width in widths if width >= bits), widths[-1])}"]

    def _bits(self, scalar: Type) -> int:
        if scalar.kind == "pointer":
            return self.size(scalar) * 8
        return int(scalar.kind[1:]) if scalar.kind[1:].isdecimal() else _FLOAT_BITS.get(scalar.kind, 0)
