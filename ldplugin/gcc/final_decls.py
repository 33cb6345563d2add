"""The decls as LTRANS must see them: one per symbol, carrying what the passes and the promotion decided.

The trees that were read are never changed. Each symbol gets an edited copy of its decl, and every decl of that symbol,
from any unit, is replaced by the copy as the files are written.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.body_writer import MadeBody, make_address, make_scope
from ldplugin.gcc.cdtor import make_cdtor_body, make_cdtor_decl, make_unreachable_decl
from ldplugin.gcc.program import Program
from ldplugin.gcc.stream import with_field, with_flag
from ldplugin.gcc.trees import BASE, DIE_SYMBOL, FLAGS, LINKAGE, NULL_TREE, OWN_FLAGS, zeros
from ldplugin.inputs.files import encode_name
from resolution.callgraph import INITIALIZER_IN_DECL, NO_INITIALIZER, VISIBILITY_HIDDEN, Node
from resolution.ipa.prevailing import survivor_of
from resolution.partition.promotion import Promotion


@final
class FinalDecls:
    def __init__(self, program: Program, promotion: Promotion) -> None:
        self._program: Final = program
        self._trees: Final = program.trees
        self._promotion: Final = promotion
        self._constructor: Final[i64] = program.release.function_flags.mask("static_constructor")
        self._destructor: Final[i64] = program.release.function_flags.mask("static_destructor")
        self._by_node: Final = zeros(len(program.table.every_node))
        self.made_bodies: Final[dict[Node, MadeBody]] = {}
        self.wrappers: Final[dict[Node, tuple[int, int]]] = {}  # the scope of each, and the address that it calls

        read_trees = self._trees.count
        for node in program.table.with_inlined_originals():
            if node.clone_of is None:
                self._by_node[node.uid] = u32(self._edited_decl(node))
            if node.folded_into is not None and not node.alias:
                scope = make_scope(self._trees, node.decl_uid)
                self.wrappers[node] = (scope, make_address(self._trees, node.folded_into.decl_uid))
        inlined: i64 = program.release.function_flags.mask("possibly_inlined")
        for node in program.table.nodes:
            if node.clone_of is not None:  # debug information needs an abstract instance of it
                self._trees.set(self.of(node), OWN_FLAGS, self._trees.get(self.of(node), OWN_FLAGS) | inlined)
            elif node.made_from is not None and node.has_body():
                callees: list[int] = [self.of(edge.callee) for edge in node.callees]
                self.made_bodies[node] = make_cdtor_body(program, node, self.of(node), callees)
        self.replacements: Final = self._replacements(read_trees)

    def of(self, node: Node) -> i64:
        return i64(self._by_node[node.original().uid])

    def show_initializer(self, variable: Node, shown: bool) -> None:
        """A small initializer is part of its decl, but only a partition that knows all that it names may see it."""
        if variable.initializer == INITIALIZER_IN_DECL and not variable.constant_pool:
            trees = self._trees
            trees.set_initial(self.of(variable), trees.initial(variable.decl_uid) if shown else trees.error_mark)

    def _edited_decl(self, node: Node) -> i64:
        trees = self._trees
        model = node.made_from
        if model is None:
            decl = trees.copy(node.decl_uid)
        elif node.alias:
            decl = trees.copy(model.decl_uid)
            trees.set(decl, DIE_SYMBOL, 0)
        elif node.builtin:
            decl = make_unreachable_decl(trees, model.decl_uid)
        else:
            decl = make_cdtor_decl(trees, model.decl_uid)
        self._edit_flags(decl, node)
        if node.is_function and not node.alias:
            self._inherit(decl, node)

        name = self._promotion.name_of(node)
        if model is not None:
            trees.set_reference(decl, shapes.DECL_NAME, trees.identifier(encode_name(name)))
        if model is not None or name != self._program.nodes.name_of(node.decl_uid):
            verbatim = model is None and trees.assembler_name(decl).startswith(b"*")
            identifier = trees.identifier(encode_name("*" + name if verbatim else name))
            trees.set_reference(decl, trees.shape(decl).assembler_name, identifier)
        if node.attributes is not self._program.nodes.attributes_of(decl):
            self._drop_attributes(decl, node)
        if not node.is_function and not node.constant_pool:
            trees.set_initial(decl, NULL_TREE if node.initializer == NO_INITIALIZER else trees.error_mark)
        return decl

    def _inherit(self, decl: i64, node: Node) -> None:
        """What the function has taken over from those inlined into it."""
        trees, nodes = self._trees, self._program.nodes
        if node.personality and not trees.reference(decl, shapes.FUNCTION_PERSONALITY):
            trees.set_reference(decl, shapes.FUNCTION_PERSONALITY, nodes.personalities[node.personality])
        options = trees.reference(decl, shapes.FUNCTION_OPTIMIZATION)
        if options and node.semantics != node.options.semantics:
            options = nodes.options.with_semantics(options, node.options.semantics, node.semantics)
            trees.set_reference(decl, shapes.FUNCTION_OPTIMIZATION, options)

    def _edit_flags(self, decl: i64, node: Node) -> None:
        trees = self._trees
        promoted = node in self._promotion.promoted
        base = with_flag(trees.get(decl, BASE), shapes.TREE_PUBLIC, node.public or promoted)
        base = with_flag(base, shapes.TREE_ADDRESSABLE, node.addressable)
        if node.is_function:
            own_flags = with_flag(trees.get(decl, OWN_FLAGS), self._constructor, node.static_constructor)
            trees.set(decl, OWN_FLAGS, with_flag(own_flags, self._destructor, node.static_destructor))
        else:
            base = with_flag(base, shapes.TREE_READONLY, node.readonly)
            if not node.external:
                base |= shapes.DECL_STATIC
        trees.set(decl, BASE, base)
        trees.set(decl, FLAGS, with_flag(trees.get(decl, FLAGS), shapes.DECL_EXTERNAL, node.external))

        linkage = with_flag(trees.get(decl, LINKAGE), shapes.DECL_WEAK, node.weak)
        linkage = with_flag(linkage, shapes.DECL_COMMON, node.common)
        linkage = with_flag(linkage, shapes.DECL_COMDAT, node.comdat)
        linkage = with_field(linkage, shapes.DECL_VISIBILITY, VISIBILITY_HIDDEN if promoted else node.visibility)
        linkage = with_flag(linkage, shapes.DECL_VISIBILITY_SPECIFIED, promoted or node.visibility_specified)
        trees.set(decl, LINKAGE, linkage)

    def _drop_attributes(self, decl: i64, node: Node) -> None:
        trees = self._trees
        kept: i64 = NULL_TREE
        for cell in reversed(trees.chain(trees.reference(decl, shapes.DECL_ATTRIBUTES))):
            if trees.attribute_name(cell) in node.attributes:
                copy = trees.copy(cell)
                trees.set_reference(copy, shapes.TREE_CHAIN, kept)
                kept = copy
        trees.set_reference(decl, shapes.DECL_ATTRIBUTES, kept)

    def _replacements(self, read_trees: i64) -> vec[u32]:
        """By tree: the one that stands in for it, if any."""
        trees = self._trees
        table = self._program.table
        changes = zeros(read_trees)
        for node in table.every_node:
            if node.inlined_to is None and node.origin is not None and self._by_node[survivor_of(node).uid]:
                changes[node.decl_uid] = u32(self.of(survivor_of(node)))

        # Other decls have no symbol any more, or never had: they are named only by types and by debug information.
        virtuals = {
            node.name: node
            for node in table.nodes
            if node.virtual and node.origin is not None and (node.public or node.unique_name)
        }
        for tree in range(trees.preloaded + 1, read_trees):
            kind = trees.kind(tree)
            if kind < shapes.VAR_DECL or changes[tree]:
                continue
            flags = trees.get(tree, FLAGS)
            is_virtual = flags & shapes.DECL_VIRTUAL and trees.get(tree, BASE) & shapes.TREE_PUBLIC
            twin = virtuals.get(self._program.nodes.name_of(tree)) if is_virtual else None
            if twin is not None and not flags & shapes.DECL_ABSTRACT:
                changes[tree] = u32(self.of(twin))
            elif kind == shapes.VAR_DECL and trees.initial(tree) > trees.preloaded and self._is_static(tree):
                changes[tree] = u32(trees.copy(tree))
                trees.set_initial(i64(changes[tree]), trees.error_mark)
        return changes

    def _is_static(self, decl: i64) -> bool:
        trees = self._trees
        if trees.get(decl, LINKAGE) & shapes.DECL_IN_CONSTANT_POOL:
            return False
        return bool(trees.get(decl, BASE) & shapes.DECL_STATIC or trees.get(decl, FLAGS) & shapes.DECL_EXTERNAL)
