"""Separates ltolink's own options from those of the link. It is hand-made because the two are freely mixed."""

from typing import Final

from ldplugin.errors import UsageError
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.options import Option

USAGE: Final = """\
usage: ltolink [OPTIONS] a.o b.o ... -o out       an ld command line; only what is named is read
       ltolink [OPTIONS] -- gcc a.o b.o -o out    any link command, unchanged
       ltolink dump [--bodies ...] FILE...        look inside objects, archives and LTRANS files
       ltolink diff A.json B.json                 what changed between two links

Resolves, checks, merges and partitions an LTO link, and writes LTRANS files that GCC compiles.
A scenario (case.toml) may stand in for the objects.

  --emit=STAGE         where to stop; each stage adds to the files of those before it
                         res       out.res, the linker's resolutions
                         plan      out.json, the report
                         ltrans    out.ltransN.o and out.ltrans.out (the default)
                         program   out, by the real lto1 and linker
  --partition=NAME     balanced, 1to1, max, one, none, cache or mincut; also -flto-partition=NAME
  --param NAME=VALUE   lto-partitions, lto-min-partition or lto-max-partition
  --what-if[=SPEC]     compare other partitionings of this link
  --wpa=gcc            let the real lto1 -fwpa optimise and partition, and report on its files
  --ninja              also write out.ninja, which compiles the LTRANS files and links the program
  --launcher=COMMAND   what the Ninja file puts before each command, such as a remote executor
  --linker=NAME        whose rules resolve symbols: bfd, gold, mold or lld
  --compare-linkers    list the symbols whose winner depends on the linker
  --why SYMBOL         all that was decided about a symbol (mangled, demangled or a glob), and why
  --against BINARY     compare the plan with the really linked program, and trace its bytes to the objects
  --html FILE          write a page with the diagnostics, the partitions and a symbol search
  --export-scenario=FILE
                       describe the link without its code, for a bug report or a test
  -y SYMBOL            tell who defines and uses a symbol, who won, and why
  --why-extract[=FILE] tell why each archive member was pulled, or was not
  --disable=CODE,...   turn checks off
  --fatal-warnings     fail on warnings too
  --jobs=N             processes for reading, writing and compiling (default: one per core)
  --stats              print counts, section sizes and the time of each pass
  --version, --help

To host linker plugins in place of ltolink's own reader (a link to ltolink named ld or ld.NAME does so too):

  -plugin FILE         load a shared library or a .py file; each -plugin-opt=TEXT after it is for it
  --host-plugin        load the plugin that the command after -- would
  --plugin-trace=FILE  record every call, as JSON if FILE ends in .json; - is standard output
  --plugin-timeout=N   seconds that one hook may take (default: 60, and no limit for all_symbols_read)
  --plugin-omit=TAG    leave tags out of the transfer vector, as in get_symbols_v3,get_view
  --plugin-api=N       the highest API level to agree to: 0 or 1
  --plugin-resolve=[FILE:]SYMBOL=RESOLUTION
                       give this answer instead of the right one
  --real-linker=PATH   what links the objects that plugins return

Exit status: 0 done; 1 the link has errors; 2 bad usage or unreadable input.
"""

HOST_OPTIONS: Final = (
    "--plugin-trace",
    "--plugin-timeout",
    "--plugin-omit",
    "--plugin-api",
    "--plugin-resolve",
    "--real-linker",
)
_WITH_VALUE: Final = (
    *HOST_OPTIONS,
    "--emit",
    "--partition",
    "-flto-partition",
    "--param",
    "--linker",
    "--jobs",
    "--wpa",
    "--launcher",
    "--why",
    "--against",
    "--html",
    "--disable",
    "--what-if",
    "--export-scenario",
)
_SWITCHES: Final = ("--stats", "--ninja", "--what-if", "--compare-linkers", "--host-plugin", "--help", "--version")
# Before `--`, these linker options may stand too. They change only what ltolink says, or whom it asks.
_REPORTING_OPTIONS: Final = (
    "trace-symbol",
    "why-extract",
    "fatal-warnings",
    "no-fatal-warnings",
    "plugin",
    "plugin-opt",
)


class Arguments:
    def __init__(self, words: list[str], only: tuple[str, ...] | None = None) -> None:
        """With `only`, those options are ltolink's and every other word is the linker's."""
        self.values: dict[str, list[str]] = {}
        self.switches: set[str] = set()
        self.ld_words: list[str] = []
        self.link_command: list[str] | None = None
        remaining = iter(words)
        for word in remaining:
            name, equals, value = word.partition("=")
            if only is not None and name not in only:
                self.ld_words.append(word)
            elif word == "--":
                self.link_command = list(remaining)
            elif word in _SWITCHES or words == ["-h"]:
                self.switches.add("--help" if word == "-h" else word)
            elif name in _WITH_VALUE:
                value = value if equals else next(remaining, "")
                if not value:
                    raise UsageError(f"{name} needs a value")
                self.values.setdefault("--partition" if name == "-flto-partition" else name, []).append(value)
            else:
                self.ld_words.append(word)

    def has(self, name: str) -> bool:
        return name in self.switches or name in self.values

    def last(self, name: str) -> str | None:
        return self.values[name][-1] if name in self.values else None

    def may_host(self, command: LinkCommand) -> bool:
        """A quick test, so that a link with nothing but its driver's plugin never imports the host."""
        if "--host-plugin" in self.switches or any(name in self.values for name in HOST_OPTIONS):
            return True
        typed = [*self.ld_words, *(command.driver.argv if command.driver else [])]
        return any("-plugin" in word for word in typed) or (self.link_command is None and command.has("plugin"))

    def jobs(self) -> int | None:
        text = self.last("--jobs")
        if text is not None and not (text.isascii() and text.isdecimal() and int(text)):
            raise UsageError(f"--jobs={text}: expected a positive number")
        return None if text is None else int(text)


def check_reporting_options(options: list[Option], words: list[str]) -> None:
    if any(name not in _REPORTING_OPTIONS for name, _ in options):
        raise UsageError(f"'{' '.join(words)}' stands before --; the link's own files and options go after it")
