"""One translation unit of an LTO object: what GCC calls its `lto_file_decl_data`.

An object from `ld -r` holds several units. Each has an id, which ends the names of its sections:
`.gnu.lto_.KIND.ID` for a summary, and `.gnu.lto_NAME.ORDER.ID` for a function's body or a variable's initializer.
"""

import struct
import zlib
from types import TracebackType
from typing import Final, Literal, final

import zstandard
from librt.strings import read_u32_be, read_u32_le
from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.errors import CorruptInputError, UnsupportedInputError
from ldplugin.gcc.stream import InputStream, MalformedError, UnsupportedError
from ldplugin.gcc.tree_reader import tree_in_slot
from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.files import decode_name
from resolution.callgraph import Node
from resolution.int_maps import IntMap, IntTable
from resolution.symbols import Resolution

SECTION_PREFIX: Final = ".gnu.lto_"
_OPTIONS_SECTION: Final = ".gnu.lto_.opts"
_OFFLOAD_PREFIX: Final = ".gnu.offload_lto_"
_ALWAYS_READ: Final = ("lto", "symbol_nodes", "refs", "jmpfuncs", "inline", "icf", "pureconst", "ipa_modref")
_ORDER_DIGITS: Final = 10  # as many as GCC's `int` can have
_ZSTD: Final = 1
# Real sections stay far below this; a damaged or hostile one may claim anything.
MAX_SECTION_SIZE: Final = 1 << 30
_BEST_ZSTD_RATIO: Final = 1 << 15  # a block of four bytes can repeat one byte 128 Ki times


@final
class Unit:
    def __init__(self, elf: ElfFile, unit_id: str, at_hand: dict[int, bytes]) -> None:
        self.elf: Final = elf
        self.name: Final = elf.name
        self.id: Final = unit_id  # hexadecimal; empty in the LTRANS files of GCC 15 and later
        self.index: i64 = 0  # among the units of the link

        # The section table: indices of ELF sections.
        self.summaries: Final[dict[str, int]] = {}  # by kind
        self.bodies: Final = IntTable()  # by the order of their symbol

        self._at_hand: Final = at_hand  # the sections that have been read ahead, for all units of the file

        self.version = (0, 0)
        self.is_slim = True
        self.is_ltrans = False  # WPA's output, whose summaries are not compressed
        self.compression: i64 = 0
        self.big_endian_host = False  # fixed-size fields follow the machine that the compiler ran on
        self.options: list[str] = []

        # Decl states map the indices that nodes and bodies use to merged trees.
        self.slots: vec[u32] = vec[u32]()  # the tree in each streamed slot of `.decls`
        self.preloaded: i64 = 0
        self.states = b""
        self.global_state: vec[u32] = vec[u32]()
        self.body_states = IntTable()  # by the decl that owns the body: an offset into `states`

        self.encoder: Final[list[Node]] = []  # the symbol-node encoder: nodes by their index in the stream
        self.order_base: i64 = 0
        self.resolutions: IntMap[Resolution] = IntMap()  # by slot
        self.renamed: dict[str, str] = {}  # the renaming table: final assembler names to streamed ones

    def __repr__(self) -> str:
        return f"<unit {self.id} of {self.name}>"

    def raw_section(self, index: i64) -> bytes:
        data = self._at_hand.pop(index, None)
        return self.elf.section_data(index) if data is None else data

    def read_ahead(self, indices: list[int]) -> None:
        """To open the file takes longer than to read a small section. Each is kept until it is asked for."""
        self._at_hand.update(zip(indices, self.elf.sections_data(indices), strict=True))

    def word(self, data: bytes, offset: i64) -> i64:
        return i64(read_u32_be(data, offset) if self.big_endian_host else read_u32_le(data, offset))

    def state_at(self, offset: i64) -> vec[u32]:
        """A state is its owner, a length, and that many slots."""
        states = self.states
        length = self.word(states, offset + 4)
        if length * 4 > len(states) - offset:
            raise MalformedError("a decl state is longer than its section")
        state = vec[u32]([0] * length)
        slots = self.slots
        for index in range(length):
            state[index] = u32(tree_in_slot(slots, self.preloaded, self.word(states, offset + 8 + 4 * index)))
        return state

    def global_slot(self, index: i64) -> i64:
        return self.word(self.states, GLOBAL_STATE_OFFSET + 8 + 4 * index)

    def body_state(self, decl: i64) -> vec[u32]:
        with Reading(self, "decls"):
            return self.state_at(self.body_states.get(decl))

    def body_is_compressed(self, decl: i64) -> bool:
        return self.word(self.states, self.body_states.get(decl)) & 1 != 0


GLOBAL_STATE_OFFSET: Final = 4  # after the number of states


@final
class Reading:
    """A `with` block that reads one section of a unit. It turns what goes wrong into an error that says where."""

    def __init__(self, unit: Unit, kind: str) -> None:
        self.unit: Final = unit
        self.kind: Final = kind
        self.stream: InputStream | None = None

    def __enter__(self) -> "Reading":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> Literal[False]:
        if error is None:
            return False
        section = f"{SECTION_PREFIX}.{self.kind}"
        offset = None if self.stream is None else int(self.stream.pos)
        if isinstance(error, UnsupportedError):
            raise UnsupportedInputError(self.unit.name, str(error), section, offset) from None
        if isinstance(error, (MalformedError, IndexError, struct.error)):
            cause = str(error) if isinstance(error, MalformedError) else "it ends too early"
            raise CorruptInputError(self.unit.name, f"damaged LTO data: {cause}", section, offset) from None
        return False

    def open(self, data: bytes) -> InputStream:
        self.stream = InputStream(data)
        return self.stream


@final
class SectionReader:
    """Gets at the contents of sections, compressed or not."""

    def __init__(self) -> None:
        self._zstd: Final = zstandard.ZstdDecompressor()

    def summary(self, unit: Unit, kind: str) -> bytes:
        index = unit.summaries.get(kind)
        if index is None:
            raise MalformedError("the section is missing")
        return unit.raw_section(index) if unit.is_ltrans else self.decompress(unit, index)

    def body(self, unit: Unit, order: i64, decl: i64) -> bytes:
        index = unit.bodies.get(order)
        return self.decompress(unit, index) if unit.body_is_compressed(decl) else unit.raw_section(index)

    def decompress(self, unit: Unit, index: i64) -> bytes:
        packed = unit.raw_section(index)
        try:
            if unit.compression == _ZSTD:
                size = zstandard.frame_content_size(packed)
                if size > len(packed) * _BEST_ZSTD_RATIO:
                    raise MalformedError("it claims to be larger than its compressed data could make it")
                if size > MAX_SECTION_SIZE:
                    raise UnsupportedError(f"a section is larger than {MAX_SECTION_SIZE >> 20} MiB")
                return self._zstd.decompress(packed)
            inflater = zlib.decompressobj()
            data = inflater.decompress(packed, MAX_SECTION_SIZE)
        except (zstandard.ZstdError, zlib.error) as error:
            raise MalformedError(f"it cannot be decompressed: {error}") from None
        if inflater.unconsumed_tail:
            raise UnsupportedError(f"a section is larger than {MAX_SECTION_SIZE >> 20} MiB")
        if not inflater.eof:
            raise MalformedError("its compressed data ends too early")
        return data


def split_section(unit: Unit, data: bytes, header_words: i64, layout: tuple[int, ...]) -> list[bytes]:
    """The parts of a section. `layout` names, for each part in turn, the header word that holds its size."""
    parts: list[bytes] = []
    start = header_words * 4
    for word in layout:
        end = start + unit.word(data, word * 4)
        if end > len(data):
            raise MalformedError("its header claims more than it holds")
        parts.append(data[start:end])
        start = end
    return parts


def split_simple(unit: Unit, data: bytes) -> bytes:
    return split_section(unit, data, 1, (0,))[0]


def split_function(unit: Unit, data: bytes) -> list[bytes]:
    """The CFG, main and string parts of a body, or of a summary laid out like one."""
    return split_section(unit, data, 3, (2, 0, 1))


def units_of(elf: ElfFile) -> list[Unit]:
    """In order of first appearance, which is the order in which GCC reads them."""
    names = [elf.section_name(index) for index in range(elf.section_count)]
    has_ids = f"{SECTION_PREFIX}.lto" not in names
    units: dict[str, Unit] = {}
    options: list[str] = []
    at_hand: dict[int, bytes] = {}
    for index, name in enumerate(names):
        if name.startswith(_OFFLOAD_PREFIX):
            raise UnsupportedInputError(elf.name, "code for an offload device is not supported", name)
        if not name.startswith(SECTION_PREFIX):
            continue
        if name == _OPTIONS_SECTION:
            options = _read_options(elf, index)
            continue
        end = name.rfind(".") if has_ids else len(name)  # symbols' names are long, so they are not cut out
        unit_id = name[end + 1 :]
        unit = units.get(unit_id)
        if unit is None:
            unit = units[unit_id] = Unit(elf, unit_id, at_hand)
        dot = name.rfind(".", 0, end)
        last = name[dot + 1 : end]
        if dot == len(SECTION_PREFIX):
            unit.summaries[last] = index
        elif last.isdecimal() and len(last) <= _ORDER_DIGITS:
            unit.bodies.put(int(last), index)
    wanted = [unit.summaries[kind] for unit in units.values() for kind in _ALWAYS_READ if kind in unit.summaries]
    at_hand.update(zip(wanted, elf.sections_data(wanted), strict=True))
    for unit in units.values():
        unit.options = options
        unit.is_ltrans = "symtab" not in unit.summaries
        _read_version(unit)
    return list(units.values())


def _read_options(elf: ElfFile, index: int) -> list[str]:
    """Words in single quotes. After `ld -r`, the lists of all units follow each other, each ending in a NUL."""
    text = decode_name(elf.section_data(index))
    return [word.replace("'\\''", "'") for part in text.split("\0") if part for word in part[1:-1].split("' '")]


def _read_version(unit: Unit) -> None:
    index = unit.summaries.get("lto")
    if index is None:
        raise UnsupportedInputError(unit.name, "its LTO data has no version, so it is from before GCC 10; recompile it")
    header = unit.raw_section(index)
    with Reading(unit, "lto"):
        unit.big_endian_host = header[0] == 0
        major, minor, slim, compression = struct.unpack(">hh?xH" if unit.big_endian_host else "<hh?xH", header)
        unit.version = (major, minor)
        unit.is_slim = slim
        unit.compression = compression & 1
