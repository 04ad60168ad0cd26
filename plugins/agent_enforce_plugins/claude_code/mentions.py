"""The files that Claude Code takes into a skill, a command or a subagent's first prompt."""

import re
from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import View
from agent_enforce_plugins._common.shell.printing import existing_files, printed_names

# Unlike an import, a mention counts inside a block of code, and it may be quoted or name lines.
_MENTION = r'(?<!\S)@(?:"([^"\n]{1,1024})"|([^\s#]{1,1024})(?<=\w))'
_INLINE_COMMAND = r"(?<!\S)!`([^`]+)`|```!([^`]*(?:`(?!``)[^`]*)*)```"


def inline_commands(text: str) -> list[str]:
    """Return the commands whose output takes their place in the text."""
    return [line or block for line, block in re.findall(_INLINE_COMMAND, text)]


def named_files(view: View, text: str, file: Path) -> Iterator[Path]:
    """Yield each file that the text mentions with `@`, or that an inline command prints."""
    names = [quoted or bare for quoted, bare in re.findall(_MENTION, text)]
    names += printed_names(inline_commands(text))
    return existing_files(view, (_filled_in(view, name, file) for name in dict.fromkeys(names)))


def _filled_in(view: View, name: str, file: Path) -> str:
    """Return the name with its leading variable replaced by the folder that it stands for."""
    first, _, rest = name.partition("/")
    variable = first.strip("${}")
    if variable == "CLAUDE_PLUGIN_ROOT":
        return next((str(up / rest) for up in file.parents if view.exists(up / rest)), name)
    folders = {"HOME": view.home, "CLAUDE_SKILL_DIR": file.parent, "CLAUDE_PROJECT_DIR": view.cwd}
    if first == "~":
        return str(view.home / rest)
    return str(folders[variable] / rest) if variable in folders and first[0] == "$" else name
