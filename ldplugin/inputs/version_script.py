"""Version scripts and dynamic lists."""

from __future__ import annotations

from ldplugin.inputs.script_lexer import VERSION_PATTERN, Lexer
from resolution.resolver.patterns import PatternSet, VersionNode, VersionScript


def parse_version_nodes(lexer: Lexer, script: VersionScript, braced: bool = False) -> None:
    """Reads to the end of the file, or with `braced` to the end of a `VERSION { }` command."""
    if lexer.at_end():
        raise lexer.error("the version script is empty")
    while not (lexer.accept("}") if braced else lexer.at_end()):
        node = VersionNode(lexer.maybe_word(VERSION_PATTERN))
        lexer.expect("{")
        _patterns(lexer, node.globals, node.locals)
        while lexer.maybe_word(VERSION_PATTERN):
            pass  # the versions that this one builds on
        lexer.expect(";")
        script.nodes.append(node)


def parse_dynamic_list(lexer: Lexer, patterns: PatternSet) -> None:
    while not lexer.at_end():
        lexer.expect("{")
        _patterns(lexer, patterns, PatternSet())
        lexer.expect(";")


def _patterns(lexer: Lexer, exported: PatternSet, local: PatternSet) -> None:
    current = exported
    languages = [False]  # for each open brace, whether it holds C++ names
    while languages:
        if lexer.accept("}"):
            languages.pop()
            if languages:
                lexer.accept(";")
            continue
        word = lexer.word(VERSION_PATTERN, "a symbol pattern or '}'")
        quoted = lexer.quoted
        if not quoted and word in ("global", "local") and lexer.accept(":"):
            current = exported if word == "global" else local
        elif not quoted and word == "extern" and lexer.sees('"'):
            language = lexer.word(VERSION_PATTERN, "a language")
            if language.upper() not in ("C", "C++"):
                raise lexer.error(f'extern "{language}" is not supported')
            lexer.expect("{")
            languages.append(language.upper() == "C++")
        else:
            current.add(word, languages[-1], quoted)
            if not lexer.sees("}"):
                lexer.expect(";")
