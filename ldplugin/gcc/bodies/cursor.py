"""A place in a body's section. The CFG and the main stream share one tree cache, location and lexical scope."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc.bodies.views import Tree, location_in, view
from ldplugin.gcc.stream import MalformedError
from ldplugin.gcc.tree_reader import TreeReader
from resolution.walkers.code import Location

# Record tags, relative to that of a function. Their values depend on which front ends the compiler was built with.
TAG_EMPTY_BLOCK: Final = -3  # the statements' tags end just below this
TAG_BLOCK: Final = -2
TAG_EH_REGION: Final = -1
TAG_EH_TABLE: Final = 1
TAG_FIRST_REGION_KIND: Final = 2
TAG_LANDING_PAD: Final = 6
TAG_CATCH: Final = 7


@final
class Cursor:
    def __init__(self, reader: TreeReader) -> None:
        self.reader: Final = reader
        self.trees: Final = reader.trees
        self.function_tag: Final[i64] = reader.stream.uhwi()
        self.scope: Tree | None = None

    def tree(self) -> Tree | None:
        return view(self.trees, self.reader.read_tree())

    def tree_vector(self) -> list[Tree | None]:
        return [self.tree() for _ in range(self.reader.stream.count())]

    def signed_count(self) -> i64:
        stream = self.reader.stream
        return stream.bounded(stream.hwi())

    def has_record(self, tag: i64) -> bool:
        """Reads a tag that is either this one or null."""
        found = self.reader.stream.uhwi()
        if found and found != self.function_tag + tag:
            raise MalformedError(f"a record with the tag {found} is out of place")
        return found != 0

    def location(self) -> Location | None:
        reader = self.reader
        file = reader.read_location()
        return location_in(self.trees, file, reader.line, reader.column)

    def location_and_scope(self) -> Location | None:
        """These end their bitpack."""
        stream = self.reader.stream
        location = self.location()
        new_scope = stream.bits(1)
        stream.close_bitpack()
        if new_scope:
            self.scope = self.tree()
        return location
