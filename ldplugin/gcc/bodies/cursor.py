"""A place in a body's section. The CFG and the main stream share one tree cache, location and lexical scope."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc.shapes import DECL, FIRST_OPERAND, INTEGER, TREE_THIS_VOLATILE, TREE_TYPE
from ldplugin.gcc.stream import MalformedError
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.trees import BASE, CODE, NULL_TREE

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
        self.scope: i64 = NULL_TREE
        self._first_own_tree: Final[i64] = reader.trees.count

    def operand(self) -> i64:
        """The streamer wraps each use of a static variable `x` as `*&x`, in case another `x` prevails. We undo that."""
        trees = self.trees
        top = self.reader.read_tree()
        outer: i64 = NULL_TREE
        tree = top
        while tree >= self._first_own_tree and (trees.shape(tree).is_component or trees.is_address(tree)):
            inner = trees.reference(tree, FIRST_OPERAND)
            if inner >= tree:  # its trees refer to each other, as no plain path to a variable does
                return top
            outer, tree = tree, inner
        variable = self._wrapped_variable(tree)
        if variable and outer:
            trees.set_reference(outer, FIRST_OPERAND, variable)
        return variable if variable and not outer else top

    def _wrapped_variable(self, tree: i64) -> i64:
        trees = self.trees
        if trees.get(tree, CODE) != trees.release.mem_ref_code:
            return NULL_TREE
        address, offset = trees.reference(tree, FIRST_OPERAND), trees.reference(tree, FIRST_OPERAND + 1)
        if not trees.is_address(address):
            return NULL_TREE
        variable, own_type = trees.reference(address, FIRST_OPERAND), trees.reference(tree, TREE_TYPE)
        pointer_type = trees.reference(offset, TREE_TYPE)
        is_plain = (
            trees.kind(variable) >= DECL
            and trees.kind(offset) == INTEGER
            and trees.integer(offset) == 0
            and own_type == trees.reference(variable, TREE_TYPE)
            and (pointer_type <= trees.preloaded or own_type == trees.reference(pointer_type, TREE_TYPE))
            and not (trees.get(tree, BASE) ^ trees.get(variable, BASE)) & TREE_THIS_VOLATILE
        )
        return variable if is_plain else i64(NULL_TREE)

    def skip_trees(self) -> None:
        for _tree in range(self.reader.stream.count()):
            self.reader.read_tree()

    def signed_count(self) -> i64:
        stream = self.reader.stream
        return stream.bounded(stream.hwi())

    def has_record(self, tag: i64) -> bool:
        """Reads a tag that is either this one or null."""
        found = self.reader.stream.uhwi()
        if found and found != self.function_tag + tag:
            raise MalformedError(f"a record with the tag {found} is out of place")
        return found != 0

    def location(self) -> tuple[i64, i64, i64]:
        """A file, a line and a column."""
        reader = self.reader
        file = reader.read_location()
        return file, reader.line, reader.column

    def location_and_scope(self) -> tuple[i64, i64, i64]:
        """These end their bitpack."""
        stream = self.reader.stream
        location = self.location()
        new_scope = stream.bits(1)
        stream.close_bitpack()
        if new_scope:
            self.scope = self.reader.read_tree()
        return location
