"""The functions that LLVM's code generator may call although no IR names them."""

import re
from typing import Final

_MATH: Final = (
    "a?(cos|sin|tan)|(cos|sin|tan)h|cbrt|sqrt|ceil|floor|trunc|copysign|(exp|log)(2|10)?|pow|fma|fmax|fmin|fmod|frexp"
    "|ldexp|l{0,2}(rint|round)|nearbyint|roundeven"
)
_ARITHMETIC: Final = (
    "add|sub|mulo?|u?div|u?mod|neg|ashl|ashr|lshr|clz|powi|eq|ne|ge|gt|le|lt|unord|extend|trunc|fix(uns)?|float(un)?"
)
_PATTERN: Final = (
    rf"({_MATH})[fl]?|mem(cpy|move|set)|calloc|fe[gs]et(env|mode)|_Unwind_Resume"
    rf"|__({_ARITHMETIC})([qhsdtxkb][if]){{1,2}}[23]?|__(exp2?|log(2|10)?|pow)[fl]?_finite"
    r"|__(atomic|sync|gcc_q|llvm_mem)\w+|__gnu_(f2h|h2f)_ieee|__(stack_chk_fail|clear_cache|cxa_end_cleanup)"
)


def libcalls_among(names: list[str]) -> list[str]:
    pattern = re.compile(_PATTERN)
    return [name for name in names if not name.startswith("_Z") and pattern.fullmatch(name)]
