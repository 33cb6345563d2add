"""ltolink called as `ld`: it hosts the command's plugins, and the real linker does the rest."""

import os
import signal
from typing import Final, NoReturn

from ldplugin.cli.arguments import HOST_OPTIONS, Arguments
from ldplugin.cli.hosting import report, settings_of
from ldplugin.errors import ToolError
from ldplugin.host.real_linker import find_linker, linker_environment
from ldplugin.host.session import host_link
from ldplugin.inputs.command import LINKERS, from_ld_arguments, linker_behind
from ldplugin.inputs.words import expand_response_files

# With one of these a linker prints and links nothing, whatever else is on the line.
_PROBES: Final = ("--version", "-version", "--help", "-help", "--target-help")


def stand_in(program: str, words: list[str]) -> int:
    read: list[str] = []
    expanded = expand_response_files(words, read)
    arguments = Arguments(expanded, only=(*HOST_OPTIONS, "--linker"))
    settings = settings_of(arguments)
    stem, _, suffix = os.path.basename(program).partition(".")
    rules = arguments.last("--linker") or (suffix if suffix in LINKERS else None)
    names = [*([f"{stem}.{rules}"] if rules else []), stem, f"{stem}.bfd"]
    linker = settings.real_linker or find_linker(names, os.environ.get("COMPILER_PATH", ""))

    loads_plugin = any(word.partition("=")[0] in ("-plugin", "--plugin") for word in arguments.ld_words)
    if not loads_plugin or any(word in _PROBES for word in arguments.ld_words):
        _become(linker, arguments.ld_words if arguments.values else words)
    command = from_ld_arguments(arguments.ld_words, rules or linker_behind(linker, []))
    command.response_files += read
    command.take_literally()
    return report(host_link(command, None, settings._replace(real_linker=linker), link=True), arguments)


def _become(linker: str, words: list[str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited
    try:
        os.execve(linker, [linker, *words], linker_environment(linker))
    except OSError as error:
        raise ToolError(f"cannot run {linker}: {error.strerror}") from None
