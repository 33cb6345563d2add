"""Small pieces of text that several reports need."""

from collections.abc import Sequence


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def table(rows: Sequence[Sequence[object]], align: str, indent: str = "  ") -> list[str]:
    """`align` has `<` or `>` for each column. Whole numbers get thousands separators."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(len(row[column]) for row in cells) for column in range(len(align))]
    return [
        indent
        + "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True)).rstrip()
        for row in cells
    ]


def printable(text: str) -> str:
    """Names come from files, so they may hold bytes that are not text, or that would command a terminal."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return "".join(letter if letter.isprintable() or letter in "\n\t" else ascii(letter)[1:-1] for letter in text)
