"""Saved notes that load as instructions, whatever the settings of the memory say."""

from collections.abc import Iterator

from agent_enforce.api import Finding, InstructionFile, Role, fails
from agent_enforce_plugins._common.instruction_files import folders_of
from agent_enforce_plugins.claude_code import instructions
from agent_enforce_plugins.claude_code.settings import ClaudeSettings
from agent_enforce_plugins.claude_code.stores import notes
from agent_enforce_plugins.instruction_files.loading import Found, load


def imported_notes(settings: ClaudeSettings, *, in_any_repository: bool) -> Iterator[Finding]:
    """Yield a failure for each note of this project that an instruction file imports or links to.

    With `in_any_repository`, only the files count that load in other repositories too.
    """
    view = settings.view
    if view.scope != "machine":
        return
    stores = (folder for folder, _ in folders_of(notes(settings), "auto memory"))
    # Notes inside the repository are its own documents too.
    folders = [view.resolve(e) for e in stores if not view.in_root(e) and view.names(e)]
    if not folders:
        return
    with settings.recording():  # the keys read here would be noise in `enforce explain`
        loaded = settings.once(_loaded)
    for found in loaded:
        if in_any_repository and found.file.role not in (Role.USER, Role.MANAGED):
            continue
        if any(map(found.real.is_relative_to, folders)):
            where = "in every repository" if in_any_repository else "as instructions"
            yield fails(
                f"{found.name} holds saved notes, and loads {where}",
                [found.at()],
                advice="remove the import or the link",
                code="imported-notes",
                subject=found.document.shown,
            )


def _loaded(settings: ClaudeSettings) -> list[Found]:
    files = (each for each in instructions.files(settings) if isinstance(each, InstructionFile))
    # In this role a file of the repository is read without a call to git.
    files = (e._replace(role=Role.PRIVATE) if settings.view.in_root(e.path) else e for e in files)
    found = load(settings.view, (each for each in files if each.kind == "instructions"))
    return [each for each in found if each.loads]
