"""Puts a difference between declarations into words."""

from typing import Final

from ldplugin.checks.type_compare import TypeComparer
from ldplugin.gcc.bodies.views import Decl, Type
from resolution.callgraph import Node
from resolution.checks.subject import Subject, listing
from resolution.diagnostics import Severity

SAME_DEFINITION: Final = "compile both with the same macros and options, or rename one of the types"


def _at(subject: Subject, unit: int, entity: Decl | Type) -> str:
    place = entity.location
    return subject.unit_names[unit] + (f" ({place.file}:{place.line})" if place else "")


def _field(subject: Subject, types: TypeComparer, record: int, number: int, unit: int) -> str:
    fields = types.fields(record)
    if number >= len(fields):
        return f"missing in {_at(subject, unit, Type(types.trees, record))}"
    field = Decl(types.trees, fields[number])
    what = f"'{field.declaration}'" if field.name else f"the base or unnamed member '{field.declaration}'"
    offset = "" if field.bit_offset is None else f" at offset {field.bit_offset // 8}"
    return f"{what}{offset} in {_at(subject, unit, field)}"


def _layout_difference(subject: Subject, types: TypeComparer, one: int, other: int, units: list[int]) -> str:
    number = types.first_difference(one, other, True)
    if number >= 0:
        sides = [_field(subject, types, record, number, unit) for record, unit in zip((one, other), units, strict=True)]
        return f"the first differing field is {sides[0]}, but {sides[1]}"
    places = [_at(subject, unit, Type(types.trees, record)) for record, unit in zip((one, other), units, strict=True)]
    return f"it has {types.bits(one) // 8} bytes in {places[0]}, but {types.bits(other) // 8} in {places[1]}"


def report_class(
    subject: Subject, types: TypeComparer, one: int, other: int, units: list[int], severity: Severity
) -> None:
    named = Type(types.trees, one)
    difference = _layout_difference(subject, types, one, other, units)
    message = f"type '{named.full_name}' breaks the one-definition rule: {difference}; {SAME_DEFINITION}"
    subject.report("odr-violation", severity, message, [], [subject.unit_names[unit] for unit in units])


def report_struct(subject: Subject, types: TypeComparer, one: int, other: int, winner: Node, user: Node) -> None:
    difference = _layout_difference(subject, types, one, other, [winner.unit, user.unit])
    message = (
        f"{subject.quote(winner.name)} passes a pointer to '{Type(types.trees, one)}' between units that lay it out "
        f"differently: {difference}; {SAME_DEFINITION}"
    )
    files = [subject.file_of(winner), subject.file_of(user)]
    subject.report("type-mismatch", Severity.WARNING, message, [winner.name], files)


def report_symbol(subject: Subject, types: TypeComparer, winner: Node, nodes: list[Node], severity: Severity) -> None:
    node = nodes[0]
    files = [subject.file_of(each) for each in [winner, *nodes]]
    name, here, there = subject.quote(winner.name), subject.place(winner), subject.place(node)
    if winner.virtual and not winner.is_function:
        message = (
            f"{name} has {winner.byte_size} bytes in {here}, but {node.byte_size} in {there}, so the class has "
            f"different virtual functions; {SAME_DEFINITION}"
        )
        subject.report("odr-violation", severity, message, [winner.name], files)
        return
    mine, theirs = Decl(types.trees, winner.decl_uid), Decl(types.trees, node.decl_uid)
    message = f"{name} is '{mine.declaration}' in {here}, but '{theirs.declaration}' in {there}"
    if len(nodes) > 1:
        message += f", and differs also in {listing(files[2:])}"
    records = _differing_records(types, mine.type, theirs.type)
    if records is not None:
        message += ": " + _layout_difference(subject, types, records[0], records[1], [winner.unit, node.unit])
    elif types.agree(winner.signature, node.signature):
        message += f": the one is aligned to {mine.alignment // 8} bytes, the other to {theirs.alignment // 8}"
    message += "; make the declarations match the definition, best through one shared header"
    subject.report("type-mismatch", severity, message, [winner.name], files)


def _differing_records(types: TypeComparer, one: Type | None, other: Type | None) -> tuple[int, int] | None:
    """Where two declarations read alike, the difference is inside a struct."""
    pending = [(one, other)]
    for left, right in pending:
        if left is None or right is None or types.agree(left.index, right.index):
            continue
        if left.is_record and right.is_record:
            return (
                (left.main_variant.index, right.main_variant.index) if left.is_complete and right.is_complete else None
            )
        pending += [(left.type, right.type), *zip(left.parameters, right.parameters, strict=False)]
    return None
