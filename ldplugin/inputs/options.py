"""The syntax of a linker's command line: which options exist, and which take a value."""

from __future__ import annotations

from typing import Final, NamedTuple

from ldplugin.errors import UsageError

INPUT: Final = ""  # the option name of a plain file


class Option(NamedTuple):
    name: str  # the main long name, without dashes
    value: str = ""


# In these tables `a|b` gives `a` a second name, and a trailing `=` means that the option needs a value.
# Any other option may still carry one after `=`.
_DECISIVE: Final = """
    output|o= library|l= library-path|L|Y= sysroot= nostdlib script|T= default-script|dT= format|b= just-symbols|R=
    Bstatic|dn|non_shared|static|N|omagic|n|nmagic Bdynamic|dy|call_shared a= start-group|( end-group|) start-lib
    end-lib whole-archive no-whole-archive as-needed no-as-needed push-state pop-state copy-dt-needed-entries|add-needed
    no-copy-dt-needed-entries|no-add-needed undefined|u= require-defined= undefined-glob= entry|e= wrap= defsym= init=
    fini= shared|Bshareable pie|pic-executable no-pie|no-pic-executable relocatable|r|i|Ur export-dynamic|E
    no-export-dynamic dynamic-list= dynamic-list-data dynamic-list-cpp-new dynamic-list-cpp-typeinfo
    export-dynamic-symbol= export-dynamic-symbol-list= version-script= exclude-libs= z= allow-multiple-definition
    no-allow-multiple-definition no-undefined allow-shlib-undefined no-allow-shlib-undefined unresolved-symbols=
    warn-unresolved-symbols|noinhibit-exec error-unresolved-symbols ignore-unresolved-symbol= gc-sections no-gc-sections
    fatal-warnings no-fatal-warnings trace-symbol|y= why-extract= plugin= fuse-ld rpath= rpath-link=
"""
_UNSUPPORTED: Final = """
    mri-script|c= remap-inputs= remap-inputs-file= task-link= fortran-common incremental-update directory|C= chroot=
    weak-unresolved-symbols rsp-quoting=
"""
_HARMLESS: Final = """
    A|architecture= auxiliary|f= filter|F= gpsize|G= soname|h= dynamic-linker|I= m= O= depaudit|P= audit= Map= assert=
    plugin-opt= dependency-file= out-implib= oformat= retain-symbols-file= sort-section= spare-dynamic-tags=
    section-start= Tbss= Tdata= Ttext= Ttext-segment= Trodata-segment= Tldata-segment= version-exports-section=
    hash-style= hash-size= max-cache-size= error-handling-script= orphan-handling= compress-debug-sections=
    compress-sections= ctf-share-types= icf= icf-iterations= keep-unique= image-base= mllvm= thread-count= reproduce=
    symbol-ordering-file= section-ordering-file= call-graph-ordering-file= pack-dyn-relocs= error-limit= target2=
    split-stack-adjust-size= shuffle-sections= print-symbol-order= print-symbol-counts= print-archive-stats= why-live=
    warn-backrefs-exclude= in-implib= stub-group-size= filler= section-order= spare-program-headers= debug=
    d|dc|dp g M|print-map q|emit-relocs s|strip-all S|strip-debug t|trace v|V|version x|discard-all X|discard-locals
    w|no-warnings EB EL Qy qmagic Bgroup Bsymbolic Bsymbolic-functions Bsymbolic-non-weak Bsymbolic-non-weak-functions
    Bno-symbolic flto flto-partition fno-lto build-id package-metadata unique verbose stats cref discard-none
    force-group-allocation force-exe-suffix embedded-relocs traditional-format reduce-memory-overheads sort-common
    split-by-file split-by-reloc default-symver default-imported-symver disable-multiple-abs-defs enable-new-dtags
    disable-new-dtags enable-linker-version disable-linker-version enable-non-contiguous-regions gc-keep-exported
    enable-non-contiguous-regions-warnings print-memory-usage print-output-format print-sysroot no-dynamic-linker
    no-omagic no-nmagic be8 cmse-implib pic-veneer long-plt use-blx target1-abs target1-rel secure-plt bss-plt
    no-enum-size-warning no-wchar-size-warning no-pipeline-knowledge p pmem-wrap-around
    save-temps time-trace perf repro ignore-data-address-equality ignore-function-address-equality
    android-memtag-mode android-memtag-heap android-memtag-stack no-icf no-cref no-long-plt no-fortran-common
    build-id-chunk-size-for-treehash= build-id-min-file-size-for-treehash= hash-bucket-empty-fraction= rosegment-gap=
    thread-count-initial= thread-count-middle= thread-count-final= incremental-full preread-archive-symbols
    strip-debug-non-line strip-debug-gdb strip-lto-sections load-pass-plugin= lto= time-trace-granularity= optimize=
    opt-remarks-filename= opt-remarks-format= opt-remarks-passes= vs-diagnostics reverse-sections thumb-entry=
"""
# Each of these also has a `no-` form.
_HARMLESS_SWITCHES: Final = """
    eh-frame-hdr ld-generated-unwind-info relax relax-gp demangle check-sections keep-memory define-common
    strip-discarded accept-unknown-input-arch map-whole-files undefined-version ctf-variables gdb-index debug-names
    threads fork rosegment mmap-output-file posix-fallocate color-diagnostics apply-dynamic-relocs gnu-unique
    call-graph-profile-sort execute-only quick-exit detach ctors-in-init-array text-reorder detect-odr-violations
    toc-optimize tls-optimize tls-get-addr-optimize plt-align power10-stubs multi-toc use-android-relr-tags
    optimize-bb-jumps dependent-libraries fat-lto-objects incremental build-id keep-files-mapped trampoline
    separate-debug-file merge-exidx-entries emit-stub-syms plt-localentry plt-static-chain plt-thread-safe toc-sort
    stub-group-multi pcrel-optimize
"""
_HARMLESS_FAMILIES: Final = ("warn-", "no-warn-", "error-", "no-error-", "print-", "no-print-", "fix-", "no-fix-")
_LLVM_FAMILIES: Final = ("lto-", "no-lto-", "thinlto-", "opt-remarks-")


def _table(*tables: str) -> dict[str, tuple[str, bool]]:
    """From each spelling to the option's main name, and whether it needs a value."""
    found = {}
    for entry in " ".join(tables).split():
        names = entry.removesuffix("=").split("|")
        for name in names:
            found[name] = names[0], entry.endswith("=")
    return found


_NEGATIONS: Final = " ".join(f"no-{name}" for name in _HARMLESS_SWITCHES.split())
_OPTIONS: Final = _table(_DECISIVE, _UNSUPPORTED, _HARMLESS, _HARMLESS_SWITCHES, _NEGATIONS)
_REFUSED: Final = _table(_UNSUPPORTED)


def parse_options(arguments: list[str]) -> list[Option]:
    """Every option under its main name and every input, in order."""
    return [option for option, _ in spelled_options(arguments)]


def spelled_options(arguments: list[str]) -> list[tuple[Option, list[str]]]:
    """The same, each with the one or two words that gave it."""
    options: list[tuple[Option, list[str]]] = []
    words = iter(arguments)
    for word in words:
        if not word.startswith("-") or word == "-":
            options.append((Option(INPUT, word), [word]))
            continue
        spelling, value = _recognise(word)
        if spelling in _REFUSED:
            raise UsageError(f"the linker option {word} is not supported")
        name, needs_value = _OPTIONS.get(spelling, (spelling, False))
        spelled = [word]
        if value is None and needs_value:
            value = next(words, None)
            if value is None:
                raise UsageError(f"the linker option {word} needs a value")
            spelled.append(value)
        options.append((Option(name, value or ""), spelled))
    return options


def _recognise(word: str) -> tuple[str, str | None]:
    """Long options take one dash or two, and may be cut short. A one-letter option may be joined to its value."""
    one_dash = not word.startswith("--")
    name, equals, rest = word[1 if one_dash else 2 :].partition("=")
    value = rest if equals else None
    joins = one_dash and _OPTIONS.get(word[1], ("", False))[1]
    # `-lNAME`, `-LDIR` and `-oFILE` are never long options.
    if joins and word[1] in "lLo" and not name.startswith(_LLVM_FAMILIES):
        return word[1], word[2:] or None
    if name in _OPTIONS and not (joins and len(name) == 1 and equals):
        return name, value
    if name.startswith(_HARMLESS_FAMILIES) or name.startswith(_LLVM_FAMILIES):
        return name, value
    longer = {_OPTIONS[known][0]: known for known in _OPTIONS if known.startswith(name)}
    if len(longer) == 1 and len(name) > 1:
        return next(iter(longer.values())), value
    if joins and ("-" not in name or not _similar(name, 0.85)):
        return word[1], word[2:]
    if word.startswith("-Wl,"):
        raise UsageError(f"{word} is an option of the compiler driver; give the whole command after --")
    similar = _similar(name, 0.6)
    raise UsageError(f"unknown linker option {word}" + (f"; did you mean --{similar[0]}?" if similar else ""))


def _similar(name: str, cutoff: float) -> list[str]:
    from difflib import get_close_matches

    return get_close_matches(name, [known for known in _OPTIONS if len(known) > 2], 1, cutoff)
