"""The three things that a plugin can hand to the host."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from agent_enforce.plugin.findings import Finding
from agent_enforce.settings.document import Edit
from agent_enforce.settings.layers import Settings
from agent_enforce.settings.view import Presence, View

if TYPE_CHECKING:
    from agent_enforce.judge.results import Report

Check = Callable[[Any, Any], Iterable[Finding]]
"""Takes the tool's `Settings` and the control's parsed value."""

Lock = Callable[[Any, Any], Iterable[Edit | Finding]]
"""As a check, for `enforce export`: edits to managed layers, and limits on what they lock."""


class Signs(NamedTuple):
    """How to tell that a tool is in use."""

    repository: tuple[str, ...] = ()
    """Files and folders, from the root."""
    local: tuple[str, ...] = ()
    """Files inside those folders that belong to one machine."""
    nested: tuple[str, ...] = ()
    """Files, and folders ending in `/`, that give a subfolder settings of its own."""
    mentions: tuple[tuple[str, str], ...] = ()
    """Pairs of a git pathspec, and text that shows the tool in use if such a file holds it."""
    home: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    """The npm packages that hold the commands, and so tell their release."""


class Tool(NamedTuple):
    id: str
    name: str
    evidence: str
    """What the model rests on, beyond `proven`."""
    signs: Signs
    load: Callable[[View], Settings]
    checks: Mapping[str, Check] = {}
    """By control id. A control without a check does not concern the tool."""
    locks: Mapping[str, Lock] = {}
    package: str | None = None
    """Its modules bring more checks and locks, such as `deny_read.check`, when a rule needs one."""
    around: Callable[[Check], Check] = lambda check: check
    """Wraps each check of the tool's settings, to add what holds for all of them."""
    proven: tuple[str, ...] = ()
    """The releases that were run to prove the model."""

    @property
    def basis(self) -> str:
        ran = f"proven on {' and '.join(self.proven)}" if self.proven else ""
        return "; ".join(filter(None, (ran, self.evidence)))

    def presence(self, *, in_repository: bool = True, on_machine: bool = True) -> Presence:
        signs = self.signs
        return Presence(self.id, in_repository, on_machine, signs.commands, signs.packages)

    def part(self, module: str, name: str) -> Any:
        """`name` from a module of `package`, or None."""
        return getattr(_module(self.package, module), name, None) if self.package else None


@cache
def _module(package: str, name: str) -> ModuleType | None:
    path = f"{package}.{name.replace('-', '_').replace('.', '_')}"
    return import_module(path) if find_spec(path) else None


class Control(NamedTuple):
    id: str
    schema: Mapping[str, Any]
    """JSON Schema of the value in a policy. `{"$ref": "#/$defs/tool"}` is any tool's id."""
    parse: Callable[[Any], Any] = lambda value: value
    """From the validated value to what checks receive. May raise ValueError."""
    checks: Mapping[str, Check] = {}
    """By tool id, or `"*"` for any, where the tool brings no check of its own."""
    locks: Mapping[str, Lock] = {}
    about_settings: bool = True
    """False if no layer or launch flag bears on it, so that `Tool.around` is left out."""
    dictates: bool = False
    """The policy chooses what its fix writes, so a repository's own rule could write anything."""
    samples: Callable[[str], Mapping[str, Any]] | None = None
    """Values that `enforce coverage` tries on the tool with this id, by the name of their row.

    Without it, the schema's first example is tried.
    """
    adds_to: Mapping[str, Callable[[Tool], Check | None]] = {}
    """By control id, its own included: makes a tool's further check, whose findings are added."""


class Reporter(NamedTuple):
    id: str
    render: Callable[["Report", bool], str]
    """Takes the report, and whether colour is wanted."""
