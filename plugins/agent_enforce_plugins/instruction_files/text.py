"""What a tool makes of the text of an instruction file."""

import re
from collections.abc import Iterator

from agent_enforce.api import BOM, InstructionFile, without_fences

_COMMENT = r"(?s)<!--.*?(?:-->|\Z)"
_FRONT_MATTER = r"(?s)\A---[ \t]*\r?\n.*?\n---[ \t]*\r?(?:\n|\Z)"
_CODE_SPAN = r"(?s)(?<!`)(`++).*?\1"
_INDENTED = r"(?m)^(?: {4}|\t)(?![ \t]*+[-*+] ).*"
_IMPORT = r"(?<!\S)@([^\s`]{1,1024})"
_POSSIBLE_IMPORT = r"(?<![^\s*_>\[])@((?:\\ |[^\s`]){1,1024})"


def as_sent(text: str, file: InstructionFile) -> str:
    text = text.removeprefix(BOM)
    text = text if file.front_matter else re.sub(_FRONT_MATTER, "", text)
    return text if file.comments else re.sub(_COMMENT, "", text)


def flat(text: str) -> str:
    """Wrapping and line endings make no difference to a model."""
    return " ".join(text.split())


def statements(text: str) -> set[str]:
    """The lines that say something: not comments, headings or bare imports."""
    lines = map(flat, re.sub(_COMMENT, "", text.removeprefix(BOM)).splitlines())
    return {line for line in lines if line and not re.fullmatch(r"@\S+|# \S+\.md", line)}


def imports_in(text: str, file: InstructionFile) -> Iterator[tuple[str, bool]]:
    """Each `@path`, and whether it surely loads.

    The tools differ at the edges, such as a full stop after the path. A doubtful import is
    searched for secrets, but never counted as delivering a required block.
    """
    if "@" not in text:
        return
    text = text.removeprefix(BOM)
    prose = re.sub(r"(?<!`)(`++)[^\n]*?\1", " ", without_fences(text))
    by_backticks = re.sub(_CODE_SPAN, " ", text)
    sure = set(re.findall(_IMPORT, re.sub(_INDENTED, "", as_sent(prose, file))))
    sure &= set(re.findall(_IMPORT, by_backticks))
    for written in dict.fromkeys(re.findall(_POSSIBLE_IMPORT, f"{prose}\n{by_backticks}")):
        yield written, written in sure
        bare = written.partition("#")[0].rstrip(".,;:!?)]*_").replace("\\ ", " ")
        if bare and bare != written:
            yield bare, False
