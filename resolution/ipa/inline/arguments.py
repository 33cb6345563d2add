"""After inlining, the calls in the copy must speak of the outermost function's parameters, not of the callee's."""

from mypy_extensions import i64

from resolution.callgraph import ADDRESS, LOAD, Edge, Node
from resolution.ipa.devirt.contexts import combined
from resolution.ipa.inline.conditions import change_chance
from resolution.ipa.inline.summary import (
    ANCESTOR,
    CERTAIN,
    COMPUTED,
    IN_AGGREGATE,
    IN_PARAMETER,
    PASSED_ON,
    UNDESCRIBED,
    UNKNOWN,
    Argument,
    Part,
    Summary,
)


def restate_arguments(call: Edge, inlined: Edge, keeps_ranges: bool) -> None:
    """`call` is in the copy that `inlined` leads to. From GCC 15 on, a parameter passes its range on."""
    call.judged = call.refuted = 0
    arguments = shared = call.arguments
    for index in range(len(shared)):
        argument = shared[index]
        if argument.kind < PASSED_ON and not argument.parts:
            continue
        if arguments is shared:
            arguments = call.arguments = shared.copy()
        argument = arguments[index] = argument.copy()
        if argument.parts:
            argument.parts = _restated_parts(argument.parts, inlined.arguments)
        if argument.kind < PASSED_ON:
            continue
        _restate_chance(call, index, change_chance(inlined, argument.parameter))
        if argument.kind != COMPUTED and argument.parameter < len(inlined.arguments):
            _substitute(argument, inlined.arguments[argument.parameter], call.in_polymorphic_cdtor, keeps_ranges)
        else:
            argument.kind = UNKNOWN


def _restate_chance(call: Edge, index: i64, outer: i64) -> None:
    inner = change_chance(call, index)
    if outer != CERTAIN and inner:
        chances = call.chances + [CERTAIN] * (index + 1 - len(call.chances))
        chances[index] = max((inner * outer + CERTAIN // 2) // CERTAIN, min(outer, 1))
        call.chances = chances


def _restated_parts(parts: list[Part], outer: list[Argument]) -> list[Part]:
    restated: list[Part] = []
    for part in parts:
        if part.value is not None:
            restated.append(part)
        elif part.parameter < len(outer):
            source = outer[part.parameter]
            if source.value is not None or source.kind == PASSED_ON:
                restated.append(Part(part.offset, source.value, source.parameter))
    return restated


def _substitute(argument: Argument, source: Argument, in_constructor: bool, keeps_ranges: bool) -> None:
    preserved, offset = argument.pointee_preserved, argument.offset
    if source.context is not None:
        context = source.context if preserved else source.context.after_stores(in_constructor)
        argument.context = combined(argument.context, context.moved(offset))
    argument.is_local_aggregate = argument.is_local_aggregate or source.is_local_aggregate
    if source.parts and (preserved or (argument.kind == PASSED_ON and source.parts_place == IN_AGGREGATE)):
        argument.parts = [Part(part.offset - offset, part.value, part.parameter) for part in source.parts]
        argument.parts_place = source.parts_place
    if argument.kind == PASSED_ON:
        argument.take_source(source)
        if keeps_ranges and argument.range is None:
            argument.range = source.range
    elif source.kind == PASSED_ON or source.kind == ANCESTOR:
        argument.parameter, argument.offset = source.parameter, offset + source.offset
    else:
        argument.kind = UNKNOWN
    argument.pointee_preserved = preserved and source.pointee_preserved


def restate_target(call: Edge, source: Argument | None, outer: Summary) -> None:
    """Of a call that stays indirect. `source` is what was passed for the parameter that it depends on."""
    target = call.target
    call.target = target.through(-1, 0, False)
    if source is None or source.kind not in (PASSED_ON, ANCESTOR) or source.parameter >= len(outer.parameters):
        return
    if target.class_type is None and (
        source.offset != 0 if target.place == IN_PARAMETER else not source.pointee_preserved
    ):
        return
    unmodified = target.unmodified and source.pointee_preserved
    call.target = target.through(source.parameter, target.offset + source.offset, unmodified)
    outer.note_call_through(source.parameter)


def count_uses(inlined: Edge, callee: Summary, outer: Node) -> None:
    """Each argument was one use of an address or a parameter. Now there are as many as the callee has."""
    own = outer.summary.parameters
    for index, argument in enumerate(inlined.arguments):
        parameter = callee.parameters[index] if index < len(callee.parameters) else None
        uses = i64(UNDESCRIBED) if parameter is None else parameter.uses
        dereferenced = parameter is not None and parameter.dereferenced
        if argument.kind == PASSED_ON and argument.parameter < len(own):
            mine = own[argument.parameter]
            mine.uses = i64(UNDESCRIBED) if UNDESCRIBED in (mine.uses, uses) else mine.uses + uses - 1
            mine.dereferenced = mine.dereferenced or dereferenced
        elif argument.address_use is not None:
            replace_address_use(argument, uses, outer if dereferenced else None)


def replace_address_use(argument: Argument, uses: i64, loaded_by: Node | None) -> None:
    use, symbol = argument.address_use, None if argument.value is None else argument.value.symbol
    if use is None or symbol is None or use.uses == UNDESCRIBED:
        return
    if uses == UNDESCRIBED or (loaded_by is not None and symbol.is_function):
        use.uses = UNDESCRIBED
        return
    if loaded_by is not None:
        loaded_by.refer_to(symbol, LOAD)
    use.uses += uses - 1
    if use.uses == 0:
        use.uses = UNDESCRIBED
        references = use.edge.caller.references
        for index, reference in enumerate(references):
            same_call = reference.statement == use.edge.statement and not reference.speculative
            if same_call and reference.referred is symbol and reference.use == ADDRESS:
                references.pop(index).drop()
                return
