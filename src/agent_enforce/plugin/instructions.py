"""Describes the files that a tool loads into its prompt by itself."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from agent_enforce.plugin.renamed import renamed_fields
from agent_enforce.settings.document import Edit, Place, Role


class ImportSyntax(NamedTuple):
    """What a tool takes for an import, outside code. The default is a word that starts with `@`."""

    pattern: str = r"(?<!\S)@([^\s`]{1,1024})"
    """A regular expression whose one group is the path. In it, `\\ ` stands for a space."""
    trailing: str = ""
    """Punctuation that it drops from the end of the path."""
    suffixes: frozenset[str] | None = None
    """The file types that it imports, if not all: in lower case, with the dot, and "" for none."""
    from_home: bool = True
    """Whether `~/` leads to the home folder."""
    in_html: bool = True
    """Whether it follows an import inside a block of HTML."""
    rewrites: bool = False
    """Whether it replaces the word even if no file has that name, and so changes the text."""


class Imports(NamedTuple):
    """How a tool follows `@path`."""

    hops: int
    """How many levels of imports it follows."""
    within: Path | None = None
    """The folder that an import cannot leave."""
    refuses: Callable[[Path], bool] = lambda path: False
    """Whether a setting, such as a deny rule, stops the import. The file may not exist."""
    caveat: str | None = None
    """The text of the limit to report when a required block arrives only by an import."""
    syntax: ImportSyntax | None = None
    """The tool's syntax for imports.

    Without it, whatever any tool would import is searched, and only what every tool would import
    counts as loaded.
    """
    base: Path | None = None
    """Where a relative path starts, if not in the importing file's folder."""
    from_target: bool = False
    """Whether the importing file's folder is the one that it lies in once links are followed."""
    waits: Callable[[Path], bool] = lambda path: False
    """Whether the imported file loads only in some sessions, such as after an approval."""
    resolves_links: bool = False
    """Whether `within` is compared with where a path really leads."""
    further_from_target: bool = False
    """Whether `from_target` holds for a file that is itself imported."""


class Budget(NamedTuple):
    """A limit on the size of instruction files. The tool drops what is past it."""

    name: str
    bytes: int
    lines: int | None = None
    shared: bool = False
    """Whether the files that load at the start use up one budget together, in their order."""
    cuts: bool = True
    """Whether a larger file is cut short. If not, it is dropped whole."""


@renamed_fields(offer="fix_priority")
class InstructionFile(NamedTuple):
    """A file whose text reaches the prompt. `Tool.instructions` yields these in loading order.

    It may name files that do not exist, and may yield findings too.
    """

    path: Path
    role: Role
    """USER and MANAGED files reach every repository. This repository's own notes are PRIVATE."""
    kind: Literal["instructions", "memory", "prompt", "settings"] = "instructions"
    """A `prompt`, such as an output style or a skill, reaches the model too, but is no place for
    a required block. `settings`, such as a marker, are only searched for credentials.
    """
    at_start: bool = True
    """Whether it loads in every session, and not only for some paths or subfolders."""
    skipped: str | None = None
    """Why a setting, or missing trust, keeps it from loading here."""
    retired: str | None = None
    """Why the tool no longer reads a file that people expect it to."""
    hidden_by: tuple[Path, ...] = ()
    """The files that keep it from loading while any of them exists."""
    reveal: tuple[Edit, ...] = ()
    """The edits that make it load in spite of `hidden_by`."""
    imports: Imports | None = None
    budget: Budget | None = None
    comments: bool = True
    """Whether the model gets an HTML comment that is a paragraph of its own."""
    front_matter: bool = True
    """Whether the model gets the file's front matter."""
    fix_priority: int = 0
    """A fix puts a required block in the file with the lowest number. 0 means never this one."""
    by: str = ""
    """The release line that reads it, where a tool has several that differ."""
    causes: tuple[Place, ...] = ()
    """The settings that name this file. `deny-read` then judges it even where it is absent."""
    on_listing: bool = False
    """Whether a listing of its folder loads it, even where the folder's files are denied."""
