"""The symbols that assembler text defines. Neither the plugin nor the linker hears of them until LTO is over."""

import re
from typing import Final

_NAME: Final = r"([A-Za-z_.$][\w.$]*)"
_DEFINITION: Final = rf"(?:^|[;:])[ \t]*(?:{_NAME}[ \t]*(?=[:=])|\.(?:set|equ|equiv|comm|thumb_set)[ \t]+{_NAME})"


def defined_by_asm(text: str) -> set[str]:
    """Labels, assignments and common symbols."""
    return {label or assigned for label, assigned in re.findall(_DEFINITION, text, re.MULTILINE)}
