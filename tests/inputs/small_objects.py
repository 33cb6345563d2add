"""Small inputs, built in the current folder."""

from pathlib import Path

from toolchain import need, run

from ldplugin.inputs.command import from_ld_arguments
from ldplugin.inputs.load import resolve_inputs


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def assemble(name, defines="", uses="", *flags, more=""):
    lines = [f".globl {symbol}; {symbol}: .long 0" for symbol in defines.split()]
    lines += [f".long {symbol}" for symbol in uses.split()]
    run(need("as"), *flags, write(name + ".s", "\n".join([".data", *lines, more, ""])), "-o", name)
    return name


def compile_c(name, source, *flags):
    run(need("gcc"), "-O2", *flags, "-c", write(name + ".c", source), "-o", name)
    return name


def archive(name, *members, flags="rcs"):
    run(need("gcc-ar"), flags, name, *members)
    return name


def link(*arguments, linker=None):
    return resolve_inputs(from_ld_arguments(list(arguments), linker))


def winner(resolved, name):
    definition = resolved.resolver.symbols[name].winner
    return definition and definition.file.name
