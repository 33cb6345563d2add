"""The resolver on described links, with no files: winners, rules, reasons and errors."""

import pytest

from ldplugin.demangle import demangle
from ldplugin.report.reasons import differing_winners, trace_symbols, why_extract
from resolution.resolver.inputs import Archive, ArchiveIndex, FileKind, Group, InputFile, Library, LinkOptions
from resolution.resolver.link import resolve
from resolution.resolver.members import Obstacle, omissions
from resolution.resolver.patterns import VersionNode, VersionScript
from resolution.resolver.problems import Problems
from resolution.resolver.records import Exposure, Rule
from resolution.symbols import OutputKind, SymbolKind

KINDS = {"": SymbolKind.DEF, "w": SymbolKind.WEAKDEF, "u": SymbolKind.UNDEF, "v": SymbolKind.WEAKUNDEF}


def file(name, symbols):
    """`i*` is IR, `d*` a library and the rest ordinary. `u:f` refers to f, `v:f` weakly; `w:f` defines it weakly."""
    made = InputFile(name, {"i": FileKind.IR, "d": FileKind.SHARED}.get(name[0], FileKind.REGULAR))
    for symbol in symbols.split():
        kind, _, symbol_name = symbol.rpartition(":")
        made.add(symbol_name, KINDS[kind])
    return made


def link(*items, linker="bfd", kind=OutputKind.EXEC):
    options = LinkOptions(kind, linker)
    options.demangle = demangle
    return resolve(list(items), options)


def test_a_symbol_keeps_its_winner_losers_and_rules():
    resolver = link(Library(file("d", "f")), file("i1", "w:f"), file("i2", "w:f"), file("i3", "f"), file("r", "u:f"))
    symbol = resolver.symbols["f"]
    assert (symbol.winner.file.name, symbol.rule) == ("i3", Rule.STRONG_OVER_WEAK)
    assert [(loss.definition.file.name, loss.rule) for loss in symbol.losers] == [
        ("d", Rule.OBJECT_OVER_SHARED),
        ("i2", Rule.FIRST_WEAK),
        ("i1", Rule.STRONG_OVER_WEAK),
    ]
    assert (symbol.exposure, symbol.exposed_by.name) == (Exposure.REGULAR, "r")


def test_every_member_has_its_reason():
    early = Archive.of("early.a", [file("i_early", "e")])
    members = [file("i_pulled", "p"), file("i_weak", "w"), file("i_second", "s"), file("i_idle", "z")]
    stale = Archive("stale.a", ["i_stale"], lambda *_: file("i_stale", "t"), ArchiveIndex([], []))
    resolver = link(early, file("i", "u:e u:p v:w s u:t"), Archive.of("l.a", members), stale)
    assert [(pull.file.name, pull.symbol, pull.reference) for pull in resolver.extractions] == [("i_pulled", "p", "i")]
    assert {found[0].member: found[0].obstacle for found in omissions(resolver)} == {
        "i_early": Obstacle.TOO_EARLY,
        "i_weak": Obstacle.WEAK_REFERENCE,
        "i_second": Obstacle.ALREADY_DEFINED,
        "i_idle": Obstacle.UNREFERENCED,
        "i_stale": Obstacle.NOT_INDEXED,
    }
    lines = why_extract(resolver).splitlines()
    assert lines[:2] == ["reference\textracted\tsymbol", "i\ti_pulled\tp"]
    assert "i_weak\tw\ta weak reference pulls no member (i)" in lines


def test_trace_takes_a_demangled_name():
    resolver = link(file("i1", "w:_Z1fi"), file("i2", "_Z1fi"), file("r", "u:_Z1fi"))
    assert trace_symbols(resolver, ["f(int)", "g"]).splitlines() == [
        "f(int) [_Z1fi]: i2 wins, since a strong definition beats a weak one",
        "  i1: weak definition, loses: a strong definition beats a weak one -> PREEMPTED_IR",
        "  i2: definition -> PREVAILING_DEF: an ordinary object names it (r)",
        "  r: reference",
        "g: no file in the link names it",
    ]


def test_duplicate_and_undefined_symbols_are_reported_together():
    archive = Archive.of("l.a", [file("r_member", "g _Z1fv")])
    found = Problems(link(file("i", "_Z1fv u:g"), file("r", "_Z1fv m u:_Z1hi"), archive)).diagnostics
    assert [(problem.code, problem.symbols, problem.files) for problem in found] == [
        ("duplicate-symbol", ("_Z1fv",), ("i", "r", "r_member")),
        ("undefined-symbol", ("_Z1hi",), ("r",)),
    ]
    assert "'f()'" in found[0].message and "r_member (pulled by i for 'g')" in found[0].message
    assert "'h(int)'" in found[1].message


def test_a_reference_from_dead_ir_is_no_error():
    problems = Problems(link(Archive.of("l.a", [file("i_member", "f")]), file("i", "main u:f u:g")))
    assert problems.diagnostics == [] and problems.after_lto({}) == []
    (found,) = problems.after_lto({"f": [("i", "main")]})
    assert found.message == (
        "undefined symbol 'f': needed by 'main' in i; "
        "i_member defines it, but the archive is searched before the reference is read"
    )


@pytest.mark.parametrize(("member", "errors"), [("r_member", 0), ("i_member", 1)])
def test_the_search_after_lto_takes_only_ordinary_members(member, errors):
    resolver = link(file("i1", "main"), Archive.of("l.a", [file(member, "f")]), file("i2", "g u:f"))
    assert len(Problems(resolver).after_lto({"f": [("i2", "g")]})) == errors


def test_a_shared_output_imports_what_is_undefined():
    problems = Problems(link(file("r", "u:f"), kind=OutputKind.DYN))
    assert (problems.diagnostics, problems.imported) == ([], ["f"])


def test_winners_that_depend_on_the_linker():
    items = Archive.of("1.a", [file("i1", "f")]), file("i", "u:f"), Archive.of("2.a", [file("i2", "f")])
    resolvers = {linker: link(*items, linker=linker) for linker in ("bfd", "gold", "mold", "lld")}
    assert differing_winners(resolvers) == {"f": {"i2": ["bfd", "gold"], "i1": ["mold", "lld"]}}


@pytest.mark.parametrize("linker", ["bfd", "gold", "mold", "lld"])
def test_a_long_chain_of_members_needs_no_recursion(linker):
    members = [file(f"i{n}", f"f{n} u:f{n + 1}") for n in range(3000)]
    archives = Group([Archive.of("l.a", members)])
    assert len(link(file("i", "u:f0"), archives, linker=linker).extractions) == 3000


def test_the_closest_version_pattern_decides():
    script, node = VersionScript(), VersionNode("V")
    script.nodes.append(node)
    node.globals.add("api_*")
    node.globals.add("n::f(std::vector<int, std::allocator<int> >)", cxx=True, quoted=True)
    node.locals.add("api_private")
    node.locals.add("*")
    names = ["api_open", "api_private", "other", "_ZN1n1fESt6vectorIiSaIiEE"]
    assert [script.is_global(name, demangle) for name in names] == [True, False, False, True]
