"""GIMPLE statements. `kind` is GCC's code without `gimple_`, and `operands` are in GCC's order."""

from __future__ import annotations

from typing import Final, NamedTuple, final

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies.spelling import operation, quote, spell
from ldplugin.gcc.bodies.views import Constant, Decl, Tree, values_of
from ldplugin.inputs.files import encode_name
from resolution.walkers.code import ADDRESSED, ASSIGNED, CALLED, UNEVALUATED, VALUE_ONLY, Block, Operand, Statement

# Bits of the subcode.
_CALL_RETURN_SLOT: Final = 1 << 1
_ASM_BASIC: Final = 1 << 0
_ASM_VOLATILE: Final = 1 << 1
_PREDICT_TAKEN: Final = 1 << 15

_DEBUG_KINDS: Final = ("bind", "source_bind", "begin_stmt", "inline_entry")
_FIRST_ARGUMENT: Final = 3  # after a call's result, function and static chain
# Constraint letters that mean memory on every target, and those that are no constraint of their own.
_MEMORY_CONSTRAINTS: Final = frozenset("moV<>")
_CONSTRAINT_MODIFIERS: Final = frozenset("=+&%?!*#,^$ ")


class Gimple(Statement):
    def __init__(self, kind: str, operands: list[Operand | None] | None = None) -> None:
        super().__init__(kind, operands)
        self.uid = 0  # as calls and references name their statement: from 1, in the order of the body
        self.subcode = 0
        self.scope: Tree | None = None  # the lexical block, which may be that of an inlined function
        self.landing_pad = 0  # where it throws to; if negative, minus the region in which it must not throw
        self.is_volatile = False

    def operand(self, place: int) -> Tree | None:
        found = self.operands[place] if place < len(self.operands) else None
        return found if isinstance(found, Tree) else None

    def trees(self, first: int = 0) -> list[Tree | None]:
        return [self.operand(place) for place in range(first, len(self.operands))]

    def __str__(self) -> str:
        listed = ", ".join([spell(tree) for tree in self.trees() if tree is not None])
        return f"{listed}:" if self.kind == "label" else f"{self.kind} {listed}".rstrip()


def _fits_register(tree: Tree | None) -> bool:
    found = None if tree is None else tree.type
    return found is not None and not found.is_aggregate


def _present(operands: list[Tree | None], role: int) -> list[tuple[Operand, int]]:
    return [(operand, role) for operand in operands if operand is not None]


def _passed(tree: Tree | None) -> int:
    return VALUE_ONLY if _fits_register(tree) else 0


@final
class Assign(Gimple):
    """`code` is the operation. If `is_single`, there is none: the right side is one tree, and `code` is its code."""

    def __init__(self, code: str, is_single: bool, operands: list[Operand | None]) -> None:
        super().__init__("assign", operands)
        self.code = code
        self.is_single = is_single

    @property
    def lhs(self) -> Tree | None:
        return self.operand(0)

    @property
    def rhs(self) -> list[Tree | None]:
        return self.trees(1)

    def roles(self) -> list[tuple[Operand, int]]:
        # A scalar never goes from memory to memory, and an operation has only values.
        left = right = VALUE_ONLY
        lhs, source = self.lhs, self.operand(1)
        if self.is_single and lhs is not None and source is not None:
            right = _passed(lhs) if lhs.code != "ssa_name" else 0
            left = _passed(source) if source.accessed() is not None else 0
        return _present(self.rhs, right) + _present([lhs], ASSIGNED | left)

    def __str__(self) -> str:
        lhs = self.lhs
        if self.is_single or lhs is None:
            return f"{spell(lhs)} = {spell(self.operand(1))}"
        return f"{spell(lhs)} = {operation(self.code, lhs.type, self.rhs)}"


@final
class Call(Gimple):
    def __init__(self, operands: list[Operand | None]) -> None:
        super().__init__("call", operands)
        self.internal_fn = ""  # such as ADD_OVERFLOW: an operation of GCC's own, which calls nothing
        self.function_type: Tree | None = None  # the type that the caller believes in

    @property
    def lhs(self) -> Tree | None:
        return self.operand(0)

    @property
    def function(self) -> Tree | None:
        return self.operand(1)

    @property
    def static_chain(self) -> Tree | None:
        return self.operand(2)

    @property
    def arguments(self) -> list[Tree | None]:
        return self.trees(_FIRST_ARGUMENT)

    @property
    def callee(self) -> Decl | None:
        """None unless the call is direct."""
        target = None if self.function is None else self.function.addressed()
        return target if isinstance(target, Decl) and target.code == "function_decl" else None

    def roles(self) -> list[tuple[Operand, int]]:
        roles = _present([self.static_chain], VALUE_ONLY) + _present([self.function], CALLED | VALUE_ONLY)
        for argument in self.arguments:
            roles += _present([argument], _passed(argument))
        lhs = self.lhs
        result = None if lhs is None else lhs.type
        in_place = self.subcode & _CALL_RETURN_SLOT != 0 and result is not None and result.has("addressable")
        return roles + _present([lhs], ASSIGNED | _passed(lhs) | (ADDRESSED if in_place else 0))

    def __str__(self) -> str:
        name = "." + self.internal_fn if self.internal_fn else spell(self.callee or self.function)
        text = f"{name} ({', '.join([spell(argument) for argument in self.arguments])})"
        if self.static_chain is not None:
            text += f" [static chain {spell(self.static_chain)}]"
        return text if self.lhs is None else f"{spell(self.lhs)} = {text}"


@final
class Cond(Gimple):
    """The block's `true_value` and `false_value` edges say where it leads."""

    def __init__(self, code: str, operands: list[Operand | None]) -> None:
        super().__init__("cond", operands)
        self.code = code

    def __str__(self) -> str:
        return f"if ({operation(self.code, None, self.trees()[:2])})"


@final
class Switch(Gimple):
    """Its operands are the index and then the cases, the default first."""

    def __str__(self) -> str:
        return f"switch ({spell(self.operand(0))}) <{', '.join([spell(case) for case in self.trees(1)])}>"


@final
class Return(Gimple):
    def roles(self) -> list[tuple[Operand, int]]:
        value = self.operand(0)
        return _present([value], 0 if value is not None and value.code == "result_decl" else _passed(value))


@final
class Phi(Gimple):
    """Its operands are the result, and then a value for each of `sources`."""

    def __init__(self, operands: list[Operand | None], sources: list[Block]) -> None:
        super().__init__("phi", operands)
        self.sources = sources

    @property
    def lhs(self) -> Tree | None:
        return self.operand(0)

    def roles(self) -> list[tuple[Operand, int]]:
        return _present(self.trees(1), VALUE_ONLY) + _present([self.lhs], ASSIGNED | VALUE_ONLY)

    def __str__(self) -> str:
        values = [f"{spell(value)}({block.name})" for value, block in zip(self.trees(1), self.sources, strict=False)]
        return f"{spell(self.lhs)} = PHI <{', '.join(values)}>"


@final
class Debug(Gimple):
    @property
    def debug_kind(self) -> str:
        return _DEBUG_KINDS[self.subcode % len(_DEBUG_KINDS)]

    def roles(self) -> list[tuple[Operand, int]]:
        return _present(self.trees(), UNEVALUATED)

    def __str__(self) -> str:
        return f"# DEBUG {' => '.join([spell(tree) for tree in self.trees()]) or self.debug_kind}"


@final
class Predict(Gimple):
    def __str__(self) -> str:
        outcome = "likely" if self.subcode & _PREDICT_TAKEN else "unlikely"
        return f"# predicted {outcome} by predictor {self.subcode & ~_PREDICT_TAKEN}"


@final
class RegionStatement(Gimple):
    """`resx` resumes the exception of a region, and `eh_dispatch` chooses among its handlers."""

    def __init__(self, kind: str, region: int) -> None:
        super().__init__(kind)
        self.region = region

    def __str__(self) -> str:
        return f"{self.kind} {self.region}"


class AsmOperand(NamedTuple):
    constraint: str
    value: Tree | None

    def __str__(self) -> str:
        return f'"{self.constraint}" ({spell(self.value)})'


@final
class Asm(Gimple):
    """Each of its `operands` is a tree list; the properties take them apart."""

    def __init__(self, text: str, operands: list[Operand | None], outputs: int, inputs: int, clobbers: int) -> None:
        super().__init__("asm", operands)
        self.text = text
        self._first_input = outputs
        self._first_clobber = outputs + inputs
        self._first_label = outputs + inputs + clobbers

    @property
    def is_basic(self) -> bool:
        """Whether it was written without colons, so that `%` in its text is no operand."""
        return self.subcode & _ASM_BASIC != 0

    @property
    def outputs(self) -> list[AsmOperand]:
        return [_asm_operand(cell) for cell in self.trees()[: self._first_input]]

    @property
    def inputs(self) -> list[AsmOperand]:
        return [_asm_operand(cell) for cell in self.trees()[self._first_input : self._first_clobber]]

    @property
    def clobbers(self) -> list[str]:
        cells = self.trees()[self._first_clobber : self._first_label]
        return [name.text for cell in cells for name in values_of(cell)[:1] if isinstance(name, Constant)]

    @property
    def labels(self) -> list[Tree]:
        return [label for cell in self.trees(self._first_label) for label in values_of(cell)[:1]]

    def roles(self) -> list[tuple[Operand, int]]:
        roles: list[tuple[Operand, int]] = []
        for operand in self.inputs:
            roles += _present([operand.value], _constraint_role(operand.constraint))
        roles += [(label, VALUE_ONLY) for label in self.labels]
        for operand in self.outputs:
            roles += _present([operand.value], ASSIGNED | _constraint_role(operand.constraint))
        return roles

    def __str__(self) -> str:
        groups = [
            ", ".join([str(operand) for operand in self.outputs]),
            ", ".join([str(operand) for operand in self.inputs]),
            ", ".join([f'"{name}"' for name in self.clobbers]),
            ", ".join([spell(label) for label in self.labels]),
        ]
        inside = " : ".join([quote(encode_name(self.text)), *groups]).rstrip(" :")
        return f"asm {'volatile ' if self.subcode & _ASM_VOLATILE else ''}({inside})"


def _asm_operand(cell: Tree | None) -> AsmOperand:
    purpose = None if cell is None else cell.at(shapes.TREE_PURPOSE)
    constraint = None if purpose is None else purpose.at(shapes.TREE_VALUE)
    text = constraint.text if isinstance(constraint, Constant) else ""
    return AsmOperand(text, None if cell is None else cell.at(shapes.TREE_VALUE))


def _constraint_role(constraint: str) -> int:
    letters = frozenset(constraint) - _CONSTRAINT_MODIFIERS
    if letters and letters <= _MEMORY_CONSTRAINTS:
        return ADDRESSED
    return 0 if letters & _MEMORY_CONSTRAINTS or "g" in letters or "X" in letters else VALUE_ONLY
