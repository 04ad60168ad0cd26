"""The check and the lock of `memory: off` for Claude Code."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Route, limit
from agent_enforce_plugins.claude_code import options
from agent_enforce_plugins.claude_code.imported_notes import imported_notes
from agent_enforce_plugins.claude_code.memory_switch import is_off
from agent_enforce_plugins.claude_code.settings import ClaudeSettings, from_any_folder


def check(settings: ClaudeSettings, want: object) -> Iterator[Finding]:
    yield from from_any_folder(settings, lambda start: [is_off(start)])
    yield from imported_notes(settings, in_any_repository=False)
    message = "notes already saved stay on disk, where the agent can still read and write them"
    yield limit(message, route=Route.STORED, code="old-notes")


def lock(settings: ClaudeSettings, want: object) -> Iterator[Edit]:
    """Yield edits for both the key and the variable.

    The variable, set in any layer, beats the key.
    """
    yield settings.managed_file.set(options.AUTO_MEMORY.key, False)
    yield settings.managed_file.set(options.NO_AUTO_MEMORY.key, "1")
