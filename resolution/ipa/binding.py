"""Questions about one symbol that several passes ask: who can see it, replace it, or do without it."""

from resolution.callgraph import (
    ADDRESS,
    INITIALIZER_IN_BODY,
    NO_INITIALIZER,
    VISIBILITY_DEFAULT,
    VISIBILITY_PROTECTED,
    Node,
)
from resolution.ipa.options import WpaOptions
from resolution.symbols import Resolution


def prevails(node: Node) -> bool:
    """The linker chose this definition."""
    resolution = node.resolution
    return (
        resolution is Resolution.PREVAILING_DEF_IRONLY
        or resolution is Resolution.PREVAILING_DEF
        or resolution is Resolution.PREVAILING_DEF_IRONLY_EXP
    )


def used_from_object_file(node: Node) -> bool:
    """Code that is not IR uses, or has replaced, this definition."""
    if not node.public or node.external:
        return False
    resolution = node.resolution
    return (
        resolution is Resolution.PREVAILING_DEF
        or resolution is Resolution.PREEMPTED_REG
        or resolution is Resolution.RESOLVED_EXEC
        or resolution is Resolution.RESOLVED_DYN
    )


def root_reason(node: Node) -> str:
    """Why a definition must stay even if nothing uses it; empty if it need not."""
    if node.external:
        return ""
    if node.force_output:
        return "it is marked to be output"
    if node.static_constructor:
        return "it is a constructor"
    if node.static_destructor:
        return "it is a destructor"
    if not node.externally_visible:
        return ""
    if used_from_object_file(node):
        return "code outside LTO uses it"
    if not node.comdat or node.is_ifunc():
        return "it is visible from outside"
    return "the ABI requires this instance" if node.forced_by_abi else ""


def address_can_be_compared(node: Node) -> bool:
    """The language gives no way to take that of a vtable, a virtual function, a constructor or a destructor."""
    return not (node.virtual or node.cxx_structor or node.constant_pool)


def is_addressed_outside_vtables(node: Node) -> bool:
    for reference in node.referring:
        user = reference.referring
        if reference.use == ADDRESS and (user.is_function or not user.virtual):
            return True
    return False


def can_be_discarded(node: Node, options: WpaOptions) -> bool:
    """The linker may yet pick another copy."""
    if node.external:
        return True
    if not (node.comdat_group or node.common or (node.section and node.weak)):
        return False
    return node.resolution is not Resolution.PREVAILING_DEF_IRONLY and (options.incremental or not prevails(node))


def binds_locally(node: Node, options: WpaOptions) -> bool:
    """Uses of the symbol reach something in this module."""
    if "weakref" in node.attributes or node.is_ifunc():
        return False
    if not node.public:
        return True
    settled = not can_be_discarded(node, options)
    defined_here = not node.external or (settled and prevails(node))
    if node.weak and not defined_here:
        return False
    protected_data = node.visibility == VISIBILITY_PROTECTED and not node.is_function
    if node.visibility != VISIBILITY_DEFAULT and not protected_data and (node.visibility_specified or defined_here):
        return True
    return defined_here and not options.shared_library


def binds_to_current_def(node: Node, options: WpaOptions) -> bool:
    """Uses of the symbol reach this very definition."""
    if not binds_locally(node, options):
        return False
    if not node.public:
        return True
    if node.resolution is not Resolution.UNKNOWN and not can_be_discarded(node, options):
        return prevails(node)
    return not (node.weak or node.external or (node.common and node.initializer == NO_INITIALIZER))


def is_replaceable(node: Node, options: WpaOptions) -> bool:
    """A definition that does something else may take this one's place."""
    if not node.public or node.comdat:
        return False
    interposition = node.semantic_interposition if options.gcc_major >= 12 else options.semantic_interposition
    return (interposition or node.weak) and not binds_to_current_def(node, options)


def is_available(node: Node, options: WpaOptions) -> bool:
    """We have the definition, and whatever the symbol binds to behaves like it."""
    if node.transparent_alias and node.references:
        node = node.alias_target()
    if not node.definition:
        return False
    if not node.is_function:
        return not node.public or node.constant_pool or node.virtual or not _may_differ(node, options)
    if node.local or node.inlined_to is not None:
        return True
    if node.is_ifunc() or "noipa" in node.attributes:
        return False
    return not node.externally_visible or node.declared_inline or node.external or not is_replaceable(node, options)


def _may_differ(node: Node, options: WpaOptions) -> bool:
    return node.external or is_replaceable(node, options)


def has_foldable_initializer(node: Node, options: WpaOptions) -> bool:
    """A variable's value is known for good, so that other code may read its initializer in its place."""
    if node.constant_pool:
        return True
    target = node.ultimate_alias_target()
    if node.volatile or (target.initializer == INITIALIZER_IN_BODY and target.body_removed):
        return False
    if node.virtual:
        return target.initializer != NO_INITIALIZER
    if not node.readonly and not target.readonly:
        return False
    overridable = target.initializer == NO_INITIALIZER or (node.weak and not node.comdat)
    return not (overridable and _may_differ(node, options))
