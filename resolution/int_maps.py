"""Maps from native integers. A `dict` would have compiled code make an object of each key that it looks up."""

from typing import Final, Generic, TypeVar, final

from librt.vecs import vec
from mypy_extensions import i64

# The fields of a bucket.
_KEY: Final = 0
_VALUE: Final = 1
_BUCKET: Final = 2

_FIRST_BUCKETS: Final = 8
_Value = TypeVar("_Value")


def _scrambled(key: i64) -> i64:
    """A hash of 32 bits. No product overflows, so the uncompiled build agrees."""
    return ((key + (key >> 29) * 0x45D9F3B) & 0x3FFFFFFF) * 0x9E3779B1 >> 24 & 0xFFFFFFFF


@final
class IntTable:
    """To integers other than 0, which stands for a missing one."""

    def __init__(self) -> None:
        self._cells: vec[i64] = vec[i64]([0] * (_FIRST_BUCKETS * _BUCKET))
        self.size: i64 = 0

    def get(self, key: i64) -> i64:
        return self._cells[_find(self._cells, key) + _VALUE]

    def put(self, key: i64, value: i64) -> None:
        cells = self._cells
        at = _find(cells, key)
        self.size += 0 if cells[at + _VALUE] else 1
        cells[at + _KEY], cells[at + _VALUE] = key, value
        if 2 * self.size * _BUCKET > len(cells):
            self._grow()

    def items(self) -> list[tuple[int, int]]:
        """In the order of the values."""
        cells = self._cells
        pairs = sorted([(cells[at + _VALUE], cells[at + _KEY]) for at in range(0, len(cells), _BUCKET)])
        return [(key, value) for value, key in pairs if value]

    def _grow(self) -> None:
        old = self._cells
        cells = self._cells = vec[i64]([0] * (2 * len(old)))
        for source in range(i64(0), len(old), _BUCKET):
            if old[source + _VALUE]:
                at = _find(cells, old[source + _KEY])
                cells[at + _KEY], cells[at + _VALUE] = old[source + _KEY], old[source + _VALUE]


def _find(cells: vec[i64], key: i64) -> i64:
    """The key's bucket, or the empty one where it belongs."""
    mask = len(cells) - _BUCKET
    at = _scrambled(key) & mask
    while cells[at + _VALUE] and cells[at + _KEY] != key:
        at = (at + _BUCKET) & mask
    return at


@final
class IntMap(Generic[_Value]):
    """To objects."""

    def __init__(self) -> None:
        self.values: Final[list[_Value]] = []  # in the order in which they were added
        self._numbers: Final = IntTable()

    def get(self, key: i64) -> _Value | None:
        number = self._numbers.get(key)
        return self.values[number - 1] if number else None

    def add(self, key: i64, value: _Value) -> _Value:
        """Returns the value. An older one of this key stays in `values`."""
        self.values.append(value)
        self._numbers.put(key, len(self.values))
        return value
