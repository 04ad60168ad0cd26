"""Text on its way to a terminal or a CI log. Whatever a repository wrote stays text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36}
_CONTROLS = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """One line, with no escape code, and none of a CI runner's commands."""
    if not text.isprintable():
        text = re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text.replace("\t", " "))
    return (
        re.sub(r"^(\s*)::", r"\1\\::", text).replace("##[", "##\\[").replace("##vso[", "##vso\\[")
    )


class Pen(NamedTuple):
    colour: bool

    def __call__(self, text: object, *styles: str) -> str:
        safe = printable(str(text))
        if not (self.colour and styles and safe):
            return safe
        return f"\x1b[{';'.join(str(_CODES[style]) for style in styles)}m{safe}\x1b[0m"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def table(rows: Iterable[Iterable[object]], indent: str = "") -> list[str]:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]
