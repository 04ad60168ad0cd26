"""Claude Code's saved notes that load as instructions."""

from collections.abc import Iterator

from agent_enforce.api import Finding
from agent_enforce_plugins._common.imported_notes import notes_in_instructions
from agent_enforce_plugins._common.instruction_files import folders_of
from agent_enforce_plugins.claude_code.settings import ClaudeSettings
from agent_enforce_plugins.claude_code.stores import notes


def imported_notes(settings: ClaudeSettings, *, in_any_repository: bool) -> Iterator[Finding]:
    stores = (folder for folder, _ in folders_of(notes(settings), "auto memory"))
    # Notes inside the repository are its own documents too.
    outside = (each for each in stores if not settings.view.in_root(each))
    return notes_in_instructions(settings, outside, in_any_repository=in_any_repository)
