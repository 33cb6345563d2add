"""Maps from native integers. A `dict` would have compiled code make an object of each key that it looks up."""

from typing import Final, Generic, TypeVar, final

from librt.vecs import vec
from mypy_extensions import i64

# The fields of a bucket.
_KEY: Final = 0
_VALUE: Final = 1
_BUCKET: Final = 2

_FIRST_BUCKETS: Final = 8
_HASH_MASK: Final = (1 << 31) - 1
_NUMBER_BITS: Final = 32
_NUMBER_MASK: Final = (1 << _NUMBER_BITS) - 1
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


@final
class HashIndex:
    """Finds things that are numbered from 1 by a hash, of which 31 bits count. The caller compares the candidates."""

    def __init__(self) -> None:
        self._buckets: vec[i64] = vec[i64]([0] * _FIRST_BUCKETS)  # a hash, and below it a number
        self._size: i64 = 0
        self._hash: i64 = 0  # that is being looked for
        self._at: i64 = 0

    def first(self, key_hash: i64) -> i64:
        """The first candidate, or 0."""
        self._hash = key_hash & _HASH_MASK
        self._at = self._hash - 1
        return self.next()

    def next(self) -> i64:
        while True:
            self._at = (self._at + 1) & (len(self._buckets) - 1)
            bucket = self._buckets[self._at]
            if not bucket or bucket >> _NUMBER_BITS == self._hash:
                return bucket & _NUMBER_MASK

    def add(self, number: i64) -> None:
        """Under the hash whose candidates have just run out."""
        self._buckets[self._at] = self._hash << _NUMBER_BITS | number
        self._size += 1
        if 3 * self._size > 2 * len(self._buckets):
            old = self._buckets
            buckets = self._buckets = vec[i64]([0] * (2 * len(old)))
            for bucket in old:
                at = bucket >> _NUMBER_BITS & (len(buckets) - 1)
                while bucket and buckets[at]:
                    at = (at + 1) & (len(buckets) - 1)
                buckets[at] |= bucket
