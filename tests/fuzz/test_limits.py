"""Input past a limit is refused at once. The caps on time and memory are far above what a refusal takes."""

import resource
import shutil
import struct

import pytest
from fuzz_targets import SEEDS, ZSTD_MAGIC
from toolchain import ltolink

from ldplugin.gcc.container import Container
from ldplugin.inputs.elf import ElfFile

RLE_BLOCK = 1 << 17
SECTION_HEADER = 64
SH_OFFSET = 24


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))


def link(folder, *words):
    for name in ("user.o", "library.o"):
        if not (folder / name).exists():
            shutil.copy(SEEDS / name, folder)
    return ltolink("user.o", "library.o", *words, "-o", "out", cwd=folder, check=False, preexec_fn=capped)


def refusal(folder, *words):
    result = link(folder, *words)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    return result.stderr


def zeros_frame(claimed, blocks):
    """A zstd frame of run-length blocks."""
    headers = [(RLE_BLOCK << 3 | 2 | (number == blocks - 1)).to_bytes(3, "little") for number in range(blocks)]
    return ZSTD_MAGIC + struct.pack("<BBQ", 0xC0, 0x38, claimed) + b"\0".join(headers) + b"\0"


@pytest.mark.parametrize(
    ("frame", "said"),
    [
        (zeros_frame(2 << 30, (2 << 30) // RLE_BLOCK), "larger than 1024 MiB"),
        (zeros_frame(900 << 20, 1), "claims to be larger"),
    ],
    ids=["true", "false"],
)
def test_a_huge_section(frame, said, tmp_path):
    elf = ElfFile("library.o", (SEEDS / "library.o").read_bytes())
    container = Container(elf)
    for index in elf.sections_named(".gnu.lto_"):
        name = elf.section_name(index)
        container.add(name, [frame if name.startswith(".gnu.lto_.decls") else elf.section_data(index)])
    (tmp_path / "library.o").write_bytes(b"".join(container.finish()))
    message = refusal(tmp_path)
    assert all(part in message for part in ("library.o", ".gnu.lto_.decls", said))


@pytest.mark.parametrize("kind", ["lto", "refs"])
def test_thousands_of_sections_that_each_span_the_file(kind, tmp_path):
    elf = ElfFile("library.o", (SEEDS / "library.o").read_bytes())
    container, count = Container(elf), 20_000
    for index in elf.sections_named(".gnu.lto_"):
        container.add(elf.section_name(index), [elf.section_data(index)])
    for unit in range(count):
        container.add(f".gnu.lto_.{kind}.{unit:x}", [])
    data = bytearray(b"".join(container.finish()))
    for header in range(len(data) - count * SECTION_HEADER, len(data), SECTION_HEADER):
        struct.pack_into("<QQ", data, header + SH_OFFSET, 0, len(data))  # and the size
    (tmp_path / "library.o").write_bytes(data)
    assert "library.o: its sections overlap" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("option", "mention"), [("@{}", "@{}"), ("-T{}", "INCLUDE {}"), ("{}", "INPUT({})")], ids=["at", "include", "input"]
)
@pytest.mark.parametrize(("depth", "width", "said"), [(40, 1, "nested too deeply"), (30, 2, "more than 10,000 times")])
def test_includes(option, mention, depth, width, said, tmp_path):
    for level in range(depth):
        (tmp_path / f"f{level}").write_text(f"{mention.format(f'f{level + 1}')}\n" * width)
    (tmp_path / f"f{depth}").write_text("\n" if option.startswith("@") else "EXTERN(main)\n")
    assert said in refusal(tmp_path, option.format("f0"))


@pytest.mark.parametrize(
    "script",
    [
        "x = " + "(" * 100_000,
        "x = " + "-" * 100_000,
        "x = " + "1 ? 1 : " * 100_000,
        "INPUT(" + "AS_NEEDED(" * 100_000,
        "SECTIONS { .text : { " + "KEEP(" * 100_000,
        "SECTIONS { .text : { *(" + "SORT(" * 100_000,
        "SECTIONS { " + "OVERLAY : { " * 100_000,
        "SECTIONS { " + ".text : { " * 100_000,
        "VERSION { { " + 'extern "C" { ' * 100_000,
    ],
    ids=lambda script: script[:32],
)
def test_deep_scripts(script, tmp_path):
    (tmp_path / "deep.ld").write_text(script)
    assert "deep.ld:1" in refusal(tmp_path, "-T", "deep.ld")


def test_no_input_stays_open(tmp_path):
    padding = bytes(64 << 10)  # small files are read whole
    names = [f"copy{number}.o" for number in range(64)]
    for name in names:
        (tmp_path / name).write_bytes((SEEDS / "ordinary.o").read_bytes() + padding)
    assert link(tmp_path, "-z", "muldefs", *names).returncode == 0


def test_a_parent_folder_after_a_symbolic_link(tmp_path):
    (tmp_path / "real" / "inner").mkdir(parents=True)
    (tmp_path / "short").symlink_to("real/inner")
    (tmp_path / "real" / "large.o").write_bytes((SEEDS / "library.o").read_bytes() + bytes(64 << 10))
    ltolink(SEEDS / "user.o", "short/../large.o", "-o", "out", cwd=tmp_path)
    assert "short/../large.o" in (tmp_path / "out.res").read_text()
