"""`memory-scope: repository`. The default store is one folder for each repository."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    FrontMatter,
    Place,
    Route,
    Setting,
    Status,
    fails,
    holds,
    limit,
    unknown,
)
from agent_enforce_plugins._common.instruction_files import files_under, front_matter, role_of
from agent_enforce_plugins._common.integrations.reading import table
from agent_enforce_plugins.claude_code import options
from agent_enforce_plugins.claude_code.customisations import texts
from agent_enforce_plugins.claude_code.imported_notes import imported_notes
from agent_enforce_plugins.claude_code.memory_folders import (
    PROJECT_NAME,
    chosen_folder,
    one_name,
    project_name,
    projects_folder,
)
from agent_enforce_plugins.claude_code.memory_switch import is_off
from agent_enforce_plugins.claude_code.settings import (
    OF_THE_REPOSITORY,
    ClaudeSettings,
    from_any_folder,
)


def check(settings: ClaudeSettings, want: object) -> Iterator[Finding]:
    yield from from_any_folder(settings, _verdict)
    yield from imported_notes(settings, in_any_repository=True)
    message = "memory that a claude.ai account or organisation keeps shows in no file"
    yield limit(message, route=Route.ACCOUNT, code="account-memory")


def _verdict(settings: ClaudeSettings) -> Iterator[Finding]:
    off = is_off(settings)
    if off.status is Status.PASS:
        yield off
        return
    # This fix is for a cause that no settings file of this repository can undo.
    switch_off = off.fix and off.fix.made_unsafe("it keeps no auto memory here at all")
    yield _store(settings, switch_off)
    if agents := list(_agents_with_user_memory(settings)):
        message = "a subagent keeps one memory for all projects"
        advice = "write `memory: local` or `memory: project`"
        yield fails(message, agents, switch_off, advice, code="subagent-memory")
    if settings.value(options.MEMORY_STORES):
        message = "CLAUDE_MEMORY_STORES names stores that others may share"
        yield unknown(message, "unset it", code="named-stores")


def _store(settings: ClaudeSettings, switch_off: Fix | None) -> Finding:
    view, override = settings.view, settings.option(options.MEMORY_OVERRIDE)
    if override.value:
        return _one_folder(str(override.key[-1]), override.at(), switch_off)
    name = project_name(view.main_root)
    default = view.resolve(projects_folder(settings)) / name / "memory"
    setting = settings.option(options.MEMORY_FOLDER)
    if (chosen := chosen_folder(view, setting.value)) and view.resolve(chosen) != default:
        return _moved_store(settings, setting, chosen, switch_off)
    if one_name(settings):
        return _one_folder(PROJECT_NAME, [Place(None, ("env", PROJECT_NAME))], switch_off)
    if view.scope == "machine":
        places = [view.place(default)]
        for path in (default, *files_under(view, default, ".md")):
            real = view.resolve(path)
            if not (real.is_relative_to(default) or real.is_relative_to(view.main_root)):
                what = "its memory folder" if path == default else view.show(path)
                message = f"{what} is a link to {view.show(real)}, which others can share"
                return fails(message, places, switch_off, "remove the link", code="linked-folder")
        if other := next(_linked_here(settings, default), None):
            message = f"the memory of {view.show(other)} is a link to this project's"
            return fails(message, places, switch_off, "remove the link", code="linked-from")
        if twin := next(_namesakes(settings, name), None):
            message = f"{view.show(twin)} gets the same memory folder, since the names look alike"
            return fails(message, places, switch_off, "rename one of the two", code="namesake")
    return holds("auto memory stays in this repository's own folder", setting.at())


def _one_folder(variable: str, places: list[Place], switch_off: Fix | None) -> Finding:
    message = f"{variable} gives all projects one memory folder"
    return fails(message, places, switch_off, code="one-folder", subject=variable)


def _moved_store(
    settings: ClaudeSettings, setting: Setting, folder: Path, switch_off: Fix | None
) -> Finding:
    """Return the verdict on a memory folder that a setting has chosen.

    Claude Code uses that folder as it is, with no subfolder for each project.
    """
    view = settings.view
    set_here = setting.layer is not None and setting.layer.name in OF_THE_REPOSITORY
    inside = folder.is_absolute() and view.resolve(folder).is_relative_to(view.main_root)
    if set_here and inside and view.scope == "machine":
        return holds("auto memory stays in a folder inside this repository", setting.at())
    sharing = "other projects can share" if set_here else "all projects share"
    description = f'set {setting.key[0]} to "", which means the default'
    fix = Fix(description, settings.assign(setting, ""))
    fix = fix.with_consequences("the notes in the old folder stay there, and no longer load here")
    message = f"auto memory goes to a folder that {sharing}"
    return fails(message, setting.at(), fix if fix.edits else switch_off, code="moved-folder")


def _namesakes(settings: ClaudeSettings, name: str) -> Iterator[Path]:
    """Yield the other projects whose memory folder gets the same name, as `a_b` and `a.b` do."""
    view = settings.view
    for other in _other_projects(settings):
        if project_name(other) == name and view.resolve(other) != view.main_root:
            yield other


def _linked_here(settings: ClaudeSettings, folder: Path) -> Iterator[Path]:
    """Yield the other repositories whose memory folder, or its index, is a link into this one.

    A link that is left from an earlier path of this checkout, or from a worktree, shares nothing.
    """
    view, projects = settings.view, projects_folder(settings)
    names = set(view.names(projects)) - {folder.parent.name}
    for other in _other_projects(settings):
        if (name := project_name(other)) in names:
            index = view.resolve(projects / name / "memory/MEMORY.md")
            is_linked = index.is_relative_to(view.resolve(folder))
            if (
                is_linked
                and view.is_folder(other / ".git")
                and view.resolve(other) != view.main_root
            ):
                yield other


def _other_projects(settings: ClaudeSettings) -> list[Path]:
    """Return the projects that Claude Code knows, and the folders next to this one."""
    root = settings.view.main_root
    others = [Path(each) for each in table(settings.state.get("projects"))]
    others += [root.parent / each for each in settings.view.names(root.parent)]
    return [each for each in others if each != root]


def _agents_with_user_memory(settings: ClaudeSettings) -> Iterator[Place]:
    view = settings.view
    for agent in texts(settings, "agents"):
        # An empty text stands for a header that names the key and that does not parse.
        if agent.at_start and front_matter(view, agent.path, "memory") in ("user", ""):
            document = view.read(agent.path, role_of(view, agent.path), FrontMatter())
            yield Place(document, ("memory",))


def lock(settings: ClaudeSettings, want: object) -> Iterator[Edit | Finding]:
    yield settings.managed_file.set(options.MEMORY_FOLDER.key, "")
    yield settings.managed_file.set(options.MEMORY_OVERRIDE.key, "")
    message = f"{PROJECT_NAME} and a subagent's `memory: user` yield only to `memory: off`"
    yield limit(message, route=Route.NOTES, code="shared-notes")
