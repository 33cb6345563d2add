"""The statement, memory and dominator walkers."""

import pytest
from body_samples import opened

from resolution.dominators import dominators
from resolution.walkers.code import ASSIGNED, VALUE_ONLY, Block, Body, Operand, Statement
from resolution.walkers.domwalk import Visit, walk_dominators
from resolution.walkers.memory import symbol_uses, walk_memory
from resolution.walkers.statements import walk_statements


@pytest.fixture
def classify():
    return opened("features.c").body("classify")


def the_store(body):
    return next(statement for statement in body.statements() if str(statement).startswith("limits["))


def test_operands_come_with_their_roles(classify):
    store, seen = the_store(classify), []
    walk_statements(store, None, lambda tree, walk: seen.append((tree.code, walk.is_assigned, walk.must_be_value)))
    assert seen == [
        ("ssa_name", False, True),
        ("array_ref", True, False),
        ("var_decl", True, False),
        ("ssa_name", False, True),
    ]


def test_skipping_stopping_and_visiting_once(classify):
    def operands(on_statement=None, **options):
        seen = []
        walk_statements(classify, on_statement, lambda tree, walk: seen.append(tree), **options)
        return seen

    everything = operands()
    assert len(set(everything)) < len(everything)
    assert operands(once=True) == list(dict.fromkeys(everything))
    assert operands(lambda statement, walk: walk.skip()) == []

    seen = []
    walk_statements(the_store(classify), None, lambda tree, walk: (seen.append(tree.code), walk.skip()))
    assert seen == ["ssa_name", "array_ref"]

    def first_call(statement, walk):
        if statement.kind == "call":
            walk.stop(statement.callee.name)

    assert walk_statements(classify, first_call) == "tick"
    assert walk_statements(classify, first_call, backward=True) == "give_up"


@pytest.mark.parametrize("backward", (False, True))
def test_replacing_and_removing(backward):
    statements, seen = [Statement(kind) for kind in "abcd"], []

    def edit(statement, walk):
        seen.append(statement.kind)
        if statement.kind == "b":
            walk.replace(Statement("x"), Statement("y"))
        elif statement.kind in "cd":
            walk.remove()

    walk_statements(statements, edit, backward=backward)
    assert [statement.kind for statement in statements] == list("axy")
    assert seen == list("dcba" if backward else "abcd")


def test_edits_change_only_the_decoded_copy():
    files = opened("features.c")
    body = files.body("classify")
    walk_statements(body, lambda statement, walk: statement.kind == "call" and walk.remove())
    assert "tick" not in str(body) and "tick" in str(files.body("classify"))


def test_loads_stores_and_addresses():
    seen = []

    def note(kind):
        return lambda base, walk: seen.append((kind, str(base), str(walk.operand)))

    walk_memory(opened("features.c").body("assembly"), note("load"), note("store"), note("address"))
    assert seen == [
        ("load", "limits", "limits[2]"),
        ("address", "limits", "limits[2]"),
        ("address", "spare", "&spare"),
        ("store", "counter", "counter"),
        ("address", "counter", "counter"),
    ]


def test_another_format_needs_only_to_subclass():
    class Global(Operand):
        def accessed(self):
            return self

        def symbol_name(self):
            return "g"

    class Store(Statement):
        def roles(self):
            return [(self.operands[0], VALUE_ONLY), (self.operands[1], ASSIGNED)]

    body = Body("f")
    body.blocks = [Block(0), Block(1)]
    body.entry.connect(body.exit)
    body.entry.statements.append(Store("store", [Operand(), Global()]))
    assert [(use.kind, use.symbol.symbol_name()) for use in symbol_uses(body)] == [("store", "g")]


DIAMOND = {"a": "bc", "b": "d", "c": "de", "d": "", "e": ""}


def trace(down=None, **options):
    events = []

    def enter(node, walk):
        events.append("".join(walk.stack))
        if down:
            down(node, walk)

    tree = dominators("a", DIAMOND.get)
    leave = Visit(after=lambda node, walk: events.append("/" + walk.local))
    result = walk_dominators(tree, Visit(before=enter), leave, local=str.upper, **options)
    return " ".join(events), result


def test_dominator_walk_of_any_graph():
    assert trace() == ("A AC ACE /E /C AB /B AD /D /A", None)  # a block's predecessors come before it
    assert trace(interesting=set("ae")) == ("A AE /E /A", None)
    assert trace(lambda node, walk: node == "c" and walk.skip()) == ("A AC /C AB /B AD /D /A", None)
    assert trace(lambda node, walk: node == "e" and walk.stop(5)) == ("A AC ACE", 5)


def test_dominator_walk_goes_around_the_statements(classify):
    block, events = next(block for block in classify.blocks if block.phis), []

    def visit(name, backward):
        return Visit(
            before=lambda block, walk: events.append(name + " before"),
            on_statement=lambda statement, walk: events.append(statement.kind),
            after=lambda block, walk: events.append(name + " after"),
            backward=backward,
        )

    walk_dominators(classify.dominators(), visit("down", False), visit("up", True), interesting={block})
    assert events == ["down before", "phi", "return", "down after", "up before", "return", "phi", "up after"]


def test_every_use_of_an_ssa_name_is_dominated_by_its_definition():
    body, uses = opened("features.c").body("arithmetic"), []

    def check(tree, walk):
        if tree.code == "ssa_name" and walk.is_assigned:
            walk.local.add(tree)
        elif tree.code == "ssa_name" and not tree.is_default and walk.statement.kind != "phi":
            uses.append(any(tree in defined for defined in walk.stack))

    walk_dominators(body.dominators(), Visit(on_operand=check), local=lambda block: set())
    assert len(uses) > 20 and all(uses)
