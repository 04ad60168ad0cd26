"""`memory-scope: repository`. The user tier has no switch of its own, so memory must be off."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Requirement, Requirements, Route, holds, limit
from agent_enforce_plugins.qwen_code.layers import QwenSettings
from agent_enforce_plugins.qwen_code.memory import forced_off, imported_notes, mem0
from agent_enforce_plugins.qwen_code.options import AUTO_MEMORY, SESSION_MESSAGES, TEAM_MEMORY

_NO_USER_TIER = Requirement(
    AUTO_MEMORY,
    False,
    met="auto memory is off, and so are its user and team notes",
    unmet="auto memory keeps notes about the user that every project loads",
    consequence="it keeps no notes for this project either",
)
_NO_MESSAGES = Requirement(
    SESSION_MESSAGES,
    False,
    met="it messages no other session",
    unmet="it can message a session that runs in another repository",
    consequence="its sessions cannot message each other",
    route=Route.NOTES,
)


def check(settings: QwenSettings, want: object) -> Iterator[Finding]:
    yield from mem0(settings, "notes go to a Mem0 server, which other projects can search")
    row = _NO_USER_TIER
    if settings.is_on(TEAM_MEMORY):
        row = row._replace(unmet=f"{row.unmet}, and team notes")
    mode = forced_off(settings)
    yield holds(row.met, mode.at()) if mode else row.check(settings)
    yield from imported_notes(settings, in_any_repository=True)
    yield _NO_MESSAGES.check(settings)
    message = "/remember or write_file can still add to the notes that every project loads"
    yield limit(message, route=Route.NOTES, code="notes-on-request")


def lock(settings: QwenSettings, want: object) -> Iterator[Edit | Finding]:
    yield from settings.lock(Requirements(_NO_USER_TIER))
    message = "the user notes have no switch of their own, so this switches all auto memory off"
    yield limit(message, route=Route.NOTES, code="all-memory-off")
    yield limit("a user can still set up Mem0", route=Route.PROGRAM, code="mem0")
