"""Which folder Claude Code gives to a project's memory."""

import re
from pathlib import Path

from agent_enforce.api import View

_LONGEST_PLAIN_NAME = 200


def chosen_folder(view: View, value: object) -> Path | None:
    """Anything but an absolute path or one below ~/ gives the default, whatever lies beneath."""
    text = str(value or "").replace("\0", "")
    if re.match(r"~[/\\].", text):
        return view.home / text[2:]
    return Path(text) if re.match(r"/.|[A-Za-z]:[/\\].", text) else None


def project_name(folder: Path) -> str:
    """A dash for each UTF-16 unit that is no letter or digit. A long name ends in a hash."""
    name = re.sub(r"[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", str(folder))
    if len(name) > _LONGEST_PLAIN_NAME:
        return f"{name[:_LONGEST_PLAIN_NAME]}-{_hash(str(folder))}"
    return name


def _hash(text: str) -> str:
    """Java's string hash, without its sign, in base 36."""
    number, digits = 0, ""
    for unit in memoryview(text.encode("utf-16", "surrogatepass")[2:]).cast("H"):
        number = (31 * number + unit) % 2**32
    number = min(number, 2**32 - number)
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"
