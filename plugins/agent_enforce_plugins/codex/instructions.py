"""The instruction files and notes that Codex loads by itself. It follows no imports."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Budget, Finding, InstructionFile, Lines, Role, Route, limit
from agent_enforce_plugins._common.instruction_files import project_folders, role_in
from agent_enforce_plugins.codex import options, prompts
from agent_enforce_plugins.codex.denials import Denials
from agent_enforce_plugins.codex.settings import CodexSettings
from agent_enforce_plugins.codex.trust import OVERRIDE, project_names, project_root, trust_level


def files(settings: CodexSettings) -> Iterator[InstructionFile | Finding]:
    view, home = settings.view, settings.codex_home
    # An empty override falls through here, unlike in a project.
    overrides = bool((view.read(home / OVERRIDE, Role.USER, Lines()).text or "").strip())
    yield InstructionFile(home / OVERRIDE, Role.USER, fix_priority=int(overrides))
    hidden_by = (home / OVERRIDE,) if overrides else ()
    yield InstructionFile(home / "AGENTS.md", Role.USER, hidden_by=hidden_by, fix_priority=2)
    names = [*project_names(settings), *prompts.PROJECT_FOLDERS]
    folders = list(project_folders(view, project_root(settings), *names))
    yield from _project_files(settings, folders)
    base = prompts.named_by(settings, settings.option(options.BASE_INSTRUCTIONS))
    yield from (each._replace(kind="instructions") for each in base)
    for store in (home / "memories", home / "memories_v2"):
        yield InstructionFile(store / "memory_summary.md", Role.USER, "memory")
        yield InstructionFile(store / "MEMORY.md", Role.USER, "memory", at_start=False)
    yield from prompts.files(settings, [folder for folder, _ in folders])


def _project_files(
    settings: CodexSettings, folders: list[tuple[Path, bool]]
) -> Iterator[InstructionFile | Finding]:
    view, top, names = settings.view, project_root(settings), project_names(settings)
    most, denials = settings.option(options.INSTRUCTION_BYTES).value, settings.once(Denials)
    budget = Budget(f"project_doc_max_bytes is {most}", most, shared=True)
    distrusted = trust_level(settings, (view.cwd, top, view.main_root)) == "untrusted"
    if denials.plants_git_folder and ".git" in (settings.option(options.ROOT_MARKERS).value or ()):
        top = view.cwd  # it takes the sandbox's placeholder for the project's root
        message = "with limits on reading, a start in a subfolder loads no AGENTS.md from above it"
        yield limit(message, route=Route.SUBFOLDER, code="sandbox-hides-root")
    for folder, at_start in folders:
        offers = folder == (view.root if view.root.is_relative_to(top) else top)
        for index, name in enumerate(names):
            refusal = denials.refusal(folder / name)
            yield InstructionFile(
                folder / name,
                role_in(view, folder),
                at_start=at_start and folder.is_relative_to(top),
                skipped="the folder is marked as untrusted" if distrusted else refusal,
                hidden_by=tuple(folder / each for each in names[:index]),
                budget=budget,
                # A new override is the last resort, for where AGENTS.md would hide a file.
                fix_priority={"AGENTS.md": 1, OVERRIDE: 2}.get(name, 3) if offers else 0,
            )
