"""Each function's own options, from its optimization and target nodes.

A node is a list of values without names. The `--param`s come first, and a point release may add some, which moves all
the flags. So the flags are found by their pattern, and the few limits that we need come from the unit's command line.
"""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc.option_nodes import OptionNode
from ldplugin.gcc.release import Release
from ldplugin.gcc.stream import InputStream
from ldplugin.gcc.trees import NULL_TREE, OPTIONS, Trees
from ldplugin.gcc.unit import Unit
from ldplugin.inputs.driver_command import PARAM_OPTION
from ldplugin.inputs.elf import X86_MACHINES
from resolution.ipa.inline import function_options as model
from resolution.ipa.inline.function_options import FunctionOptions, Limits, TargetOptions

_MAX_SHIFT: Final = 12
_STRETCHES: Final = 4
_LEVEL: Final = 0
_FOR_SIZE: Final = 1
_DEBUG: Final = 2
_MAX_LIMIT: Final = 2**31 - 1

_SEMANTICS: Final = {
    "-fwrapv": model.WRAPV,
    "-ftrapv": model.TRAPV,
    "-freg-struct-return": model.PCC_STRUCT_RETURN,  # one variable, which each table names after either option
    "-fpcc-struct-return": model.PCC_STRUCT_RETURN,
    "-fdevirtualize": model.DEVIRTUALIZE,
    "-fexceptions": model.EXCEPTIONS,
    "-fnon-call-exceptions": model.NON_CALL_EXCEPTIONS,
    "-fstrict-aliasing": model.STRICT_ALIASING,
    "-fassume-sane-operators-new-delete": model.SANE_NEW_DELETE,
    "-frounding-math": model.ROUNDING_MATH,
    "-ftrapping-math": model.TRAPPING_MATH,
    "-fsignaling-nans": model.SIGNALING_NANS,
    "-fsigned-zeros": model.SIGNED_ZEROS,
    "-fmath-errno": model.MATH_ERRNO,
    "-funsafe-math-optimizations": model.UNSAFE_MATH,
    "-ffinite-math-only": model.FINITE_MATH,
    "-fcx-limited-range": model.CX_LIMITED_RANGE,
    "-fassociative-math": model.ASSOCIATIVE_MATH,
    "-freciprocal-math": model.RECIPROCAL_MATH,
    "-ffp-int-builtin-inexact": model.INEXACT_BUILTINS,
}
_UNMODELLED: Final = {
    "-fipa-cp": "constant propagation (-fipa-cp)",
    "-fipa-sra": "scalar replacement of parameters (-fipa-sra)",
    "-fipa-icf-functions": "the rarer kinds of identical code folding (-fipa-icf)",
}
# From GCC 16 on. Its values run from the fastest way to multiply and divide complex numbers to the most careful.
_COMPLEX_METHOD: Final = "-fcx-method"
_COMPLEX_METHODS: Final = (model.CX_LIMITED_RANGE | model.CX_FORTRAN, model.CX_FORTRAN, 0)


def flag_places(release: Release, node: OptionNode) -> dict[str, int]:
    """Empty unless every stretch of the flags fits the table best at one and the same shift.

    The anchors are the flags that are on at every level unless the user says otherwise.
    """
    names, defaults = release.optimization_values, release.optimization_defaults
    flags = [place for place, name in enumerate(names) if name.startswith("-f")]
    anchors = [place for place in flags if defaults[place] > 0]
    values = node.values + [0] * (len(names) + _MAX_SHIFT)
    shifts = range(-_MAX_SHIFT, _MAX_SHIFT + 1)
    stretches = [
        anchors[len(anchors) * i // _STRETCHES : len(anchors) * (i + 1) // _STRETCHES] for i in range(_STRETCHES)
    ]
    scores = [
        [len([place for place in stretch if values[place + shift] == defaults[place]]) for shift in shifts]
        for stretch in stretches
    ]
    fitting = [shift for shift in shifts if all(score[shift + _MAX_SHIFT] == max(score) for score in scores)]
    if len(fitting) != 1:
        return {}
    return {names[place]: place + fitting[0] for place in flags if place + fitting[0] < len(node.values)}


@final
class OptionReader:
    def __init__(self, trees: Trees) -> None:
        self._trees: Final = trees
        self._places: dict[str, int] = {}  # one compiler wrote all the nodes, so the first that tells is enough
        self._options: Final[dict[tuple[int, tuple[str, ...]], FunctionOptions]] = {}
        self._targets: Final[dict[int, TargetOptions]] = {NULL_TREE: model.DEFAULT_TARGET}
        self._unit: Unit | None = None
        self._of_unit: dict[int, FunctionOptions] = {}

    def options(self, tree: i64, unit: Unit) -> FunctionOptions:
        if unit is not self._unit:
            self._unit, self._of_unit = unit, {NULL_TREE: model.NO_OPTIONS}
        options = self._of_unit.get(tree)
        if options is None:
            params = tuple([option for option in unit.options if option.startswith(PARAM_OPTION)])
            key = (int(self._trees.get(tree, OPTIONS)), params)
            if key not in self._options:
                self._options[key] = self._read(*key)
            options = self._of_unit[tree] = self._options[key]
        return options

    def _read(self, index: int, params: tuple[str, ...]) -> FunctionOptions:
        node = self._trees.options[index]
        values = node.values
        self._places = self._places or flag_places(self._trees.release, node)
        flags = frozenset([name for name, place in self._places.items() if values[place]])
        options = FunctionOptions(values[_LEVEL], values[_FOR_SIZE], flags, _limits(values[_LEVEL], params))
        options.identity = index + 1
        semantics = sum([bit for name, bit in _SEMANTICS.items() if name in flags])
        if _COMPLEX_METHOD in self._places:
            semantics |= _COMPLEX_METHODS[min(values[self._places[_COMPLEX_METHOD]], len(_COMPLEX_METHODS) - 1)]
        options.semantics = semantics | (model.DEBUG if values[_DEBUG] else 0)
        return options

    def unmodelled(self) -> list[str]:
        """The passes that some function asks for, and that we leave out."""
        optimized = [options.flags for options in self._options.values() if options.level]
        found = [name for flag, name in _UNMODELLED.items() if any(flag in flags for flags in optimized)]
        return found if all(optimized) else [*found, "inlining, since this compiler's option records are unfamiliar"]

    def with_semantics(self, tree: i64, old: i64, new: i64) -> i64:
        """A new optimization node, for a function that has taken on options from one inlined into it."""
        trees = self._trees
        node = trees.options[trees.get(tree, OPTIONS)].copy()
        for name, bit in _SEMANTICS.items():
            if (old ^ new) & bit and name in self._places:
                node.values[self._places[name]] = 1 if new & bit else 0
        if _COMPLEX_METHOD in self._places:
            node.values[self._places[_COMPLEX_METHOD]] = _COMPLEX_METHODS.index(new & _COMPLEX_METHODS[0])
        copy = trees.copy(tree)
        trees.set(copy, OPTIONS, trees.intern_options(node))
        return copy

    def target(self, tree: i64, unit: Unit) -> TargetOptions:
        trees = self._trees
        key = trees.get(tree, OPTIONS) + 1 if tree else NULL_TREE
        target = self._targets.get(key)
        if target is None:
            known = unit.elf.machine in X86_MACHINES and trees.dialect.target_words == trees.release.target_words
            target = _x86_target(trees.release, trees.options[key - 1]) if known else TargetOptions()
            self._targets[key] = target
        return target


def _limits(level: int, params: tuple[str, ...]) -> Limits:
    values = {**model.DEFAULT_LIMITS, **(model.O3_LIMITS if level >= 3 else {})}
    for option in params:
        name, _, value = option.removeprefix(PARAM_OPTION).partition("=")
        if name in values and value.isascii() and value.isdecimal() and len(value) <= len(str(_MAX_LIMIT)):
            values[name] = min(int(value), _MAX_LIMIT)
    return Limits(values)


def _x86_target(release: Release, node: OptionNode) -> TargetOptions:
    stream = InputStream(node.words)
    words = [int(stream.uhwi()) % 2**64 for _ in range(release.target_words)]
    named = {name: words[place] for name, place in release.target_places.items()}
    instruction_sets = named.pop("isa") | named.pop("isa2") << 64
    return TargetOptions(instruction_sets, tuple(named.values()))
