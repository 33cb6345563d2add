"""C++ enums that differ between units. Their enumerators are not in the trees, but in a section of their own."""

from librt.vecs import vec
from mypy_extensions import u32

from ldplugin.demangle import demangle
from ldplugin.gcc.program import Program
from ldplugin.gcc.stream import InputStream
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.trees import BUILTINS_LOCATION
from ldplugin.gcc.unit import Reading, Unit, split_function
from ldplugin.inputs.files import decode_name
from resolution.checks.subject import Subject
from resolution.diagnostics import Severity

Enumerators = list[tuple[bytes, int]]


def check_enums(subject: Subject, program: Program, severity: Severity) -> None:
    seen: dict[bytes, tuple[Enumerators, str, str]] = {}
    reported: set[bytes] = set()
    for unit in program.units:
        for name, values, source in _read_enums(program, unit) if "odr_types" in unit.summaries else []:
            first, first_file, first_source = seen.setdefault(name, (values, unit.name, source))
            if first == values or name in reported:
                continue
            reported.add(name)
            number = next(at for at in range(len(first) + 1) if first[at : at + 1] != values[at : at + 1])
            title = demangle("_ZTS" + decode_name(name)).removeprefix("typeinfo name for ")
            message = (
                f"enum '{title}' breaks the one-definition rule: the first differing enumerator is "
                f"{_enumerator(first, number)} in {first_file}{first_source}, but {_enumerator(values, number)} in "
                f"{unit.name}{source}; compile both with the same macros, or rename one of the types"
            )
            subject.report("odr-violation", severity, message, [], [first_file, unit.name])


def _enumerator(values: Enumerators, number: int) -> str:
    return f"'{decode_name(values[number][0])} = {values[number][1]}'" if number < len(values) else "missing"


def _read_enums(program: Program, unit: Unit) -> list[tuple[bytes, Enumerators, str]]:
    enums: list[tuple[bytes, Enumerators, str]] = []
    with Reading(unit, "odr_types") as reading:
        _, main, strings = split_function(unit, program.sections.summary(unit, "odr_types"))
        stream = reading.open(main)
        reader = TreeReader(program.merger, stream, strings, vec[u32]())
        for _enum in range(stream.count()):
            name = reader.strings.c_string_at(stream.uhwi())
            values: Enumerators = []
            for _value in range(stream.count()):
                values.append((reader.strings.c_string_at(stream.uhwi()), _read_wide_int(stream)))
            stream.open_bitpack()
            file = reader.read_location()
            source = ""
            if file > BUILTINS_LOCATION:
                source = f" ({decode_name(program.trees.files[file].name)}:{reader.line})"
            for _value in range(len(values)):
                reader.read_location()
            stream.close_bitpack()
            enums.append((name, values, source))
    return enums


def _read_wide_int(stream: InputStream) -> int:
    stream.uhwi()  # its precision
    value = 0
    for word in range(stream.count()):
        value += int(stream.hwi()) << 64 * int(word)
    return value
