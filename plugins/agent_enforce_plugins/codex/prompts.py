"""What else reaches the model: skills, subagents' roles, allow rules and named files."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import InstructionFile, Layer, Role, Setting, Toml, View
from agent_enforce_plugins._common.instruction_files import files_under, role_of
from agent_enforce_plugins._common.integrations.plugin_contents import places_of, plugin_texts
from agent_enforce_plugins._common.integrations.reading import table
from agent_enforce_plugins.codex import options
from agent_enforce_plugins.codex.denials import Denials
from agent_enforce_plugins.codex.plugins import plugins
from agent_enforce_plugins.codex.settings import CodexSettings, system_folder
from agent_enforce_plugins.codex.trust import projects

PROJECT_FOLDERS = (".agents/skills/", ".codex/agents/", ".codex/rules/", ".codex/skills/")

_COMMANDS_AS_SKILLS = ".codex-plugin/migrated-command-skills"


def files(settings: CodexSettings, folders: list[Path]) -> Iterator[InstructionFile]:
    """Yield the files that reach the model, apart from the instruction files.

    `folders` are the project's folders that hold instructions or lie on the way to the start.
    """
    view, denials = settings.view, settings.once(Denials)
    for folder, role in ((system_folder(view), Role.MANAGED), (settings.codex_home, Role.USER)):
        found = [*_skills(view, folder), *_roles_and_rules(view, folder)]
        yield from (_prompt(path, role) for path in found)
    yield from (_prompt(path, Role.USER) for path in _skills(view, view.home / ".agents"))
    ignored = dict(projects(settings))
    for folder in (each for each in folders if each != view.home):
        # Skills need no trust, and are read through the sandbox.
        for path in (*_skills(view, folder / ".agents"), *_skills(view, folder / ".codex")):
            yield _prompt(path, role_of(view, path), denials.refusal(path))
        for path in _roles_and_rules(view, folder / ".codex"):
            yield _prompt(path, role_of(view, path), ignored.get(folder / ".codex"))
    for plugin in plugins(settings):
        if plugin.entry.off:
            continue
        places = list(places_of(view, "skills", plugin.folders, plugin.declarations))
        places += [folder / _COMMANDS_AS_SKILLS for folder in plugin.folders]
        paths = [path for place in places for path in files_under(view, place, "SKILL.md")]
        for part in ("skills", "commands"):
            paths += plugin_texts(view, part, plugin.folders, plugin.declarations)
        yield from (_prompt(path, role_of(view, path)) for path in dict.fromkeys(paths))
    for option in (options.COMPACTION_PROMPT, options.MODEL_CATALOGUE):
        yield from named_by(settings, settings.option(option))
    for name, role_table in table(settings.merged.get("agents")).items():
        if "config_file" in table(role_table):
            yield from named_by(settings, settings.get("agents", name, "config_file"))


def role_files(settings: CodexSettings) -> Iterator[Layer]:
    """Yield the files of the subagents' roles that a session here could start."""
    view = settings.view
    trusted = [folder for folder, ignored in projects(settings) if not ignored]
    for folder in (system_folder(view), settings.codex_home, *trusted):
        for path in files_under(view, folder / "agents", ".toml"):
            yield view.layer("role", path, role_of(view, path), Toml())
    for name in table(settings.merged.get("agents")):
        for each in named_by(settings, settings.get("agents", name, "config_file")):
            yield view.layer("role", each.path, each.role, Toml())


def named_by(settings: CodexSettings, setting: Setting) -> Iterator[InstructionFile]:
    """Yield the file that a setting names. Codex reads it outside its sandbox."""
    if setting.layer and (path := settings.path_in(setting)):
        outside = Role.PRIVATE if setting.layer.role is Role.SHARED else Role.USER
        role = Role.SHARED if settings.view.in_root(path) else outside
        yield InstructionFile(path, role, "prompt", causes=tuple(setting.at()))


def _prompt(path: Path, role: Role, skipped: str | None = None) -> InstructionFile:
    return InstructionFile(path, role, "prompt", at_start=False, skipped=skipped)


def _skills(view: View, folder: Path) -> Iterator[Path]:
    """Yield the skills at any depth. Of hidden folders, Codex reads only that of its own."""
    for path in files_under(view, folder / "skills", "SKILL.md"):
        if not any(part.startswith(".") for part in path.relative_to(folder).parts):
            yield path


def _roles_and_rules(view: View, folder: Path) -> Iterator[Path]:
    """Yield the files of roles and of rules. The model is told each command that a rule allows."""
    yield from files_under(view, folder / "agents", ".toml")
    yield from files_under(view, folder / "rules", ".rules")
