"""The three things that a plugin can hand to the host."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from agent_enforce.plugin.findings import Finding
from agent_enforce.settings.document import Edit
from agent_enforce.settings.layers import Settings
from agent_enforce.settings.view import View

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
    """Files that give a subfolder settings of its own."""
    home: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()


class Tool(NamedTuple):
    id: str
    name: str
    evidence: str
    """The releases that the model was proven on, or what else it rests on."""
    signs: Signs
    load: Callable[[View], Settings]
    checks: Mapping[str, Check]
    """By control id. A control that is not here does not concern the tool."""
    locks: Mapping[str, Lock] = {}


class Control(NamedTuple):
    id: str
    schema: Mapping[str, Any]
    """JSON Schema of the value in a policy. `{"$ref": "#/$defs/tool"}` is any tool's id."""
    parse: Callable[[Any], Any] = lambda value: value
    """From the validated value to what checks receive. May raise ValueError."""
    checks: Mapping[str, Check] = {}
    """By tool id, or `"*"` for any, where the tool brings no check of its own."""
    locks: Mapping[str, Lock] = {}


class Reporter(NamedTuple):
    id: str
    render: Callable[["Report", bool], str]
    """Takes the report, and whether colour is wanted."""
