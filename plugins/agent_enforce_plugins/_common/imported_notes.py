"""Saved notes that load as instructions, whatever the settings of the memory say."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_enforce.api import Finding, Role, Settings, fails
from agent_enforce_plugins.instruction_files.loading import Found, describe, load


def notes_in_instructions(
    settings: Settings, stores: Iterable[Path], *, in_any_repository: bool
) -> Iterator[Finding]:
    """Yield a failure for each note in these folders that an instruction file imports or links to.

    With `in_any_repository`, only the files count that load in other repositories too.
    """
    view = settings.view
    if view.scope != "machine":
        return
    folders = [view.resolve(each) for each in stores if view.names(each)]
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


def _loaded(settings: Settings) -> list[Found]:
    listed, _ = describe(settings.view.tool, settings)
    # In this role a file of the repository is read without a call to git.
    files = (e._replace(role=Role.PRIVATE) if settings.view.in_root(e.path) else e for e in listed)
    found = load(settings.view, (each for each in files if each.kind == "instructions"))
    return [each for each in found if each.loads]
