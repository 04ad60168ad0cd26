"""Qwen Code's skills, subagents, commands, output styles and other prompts."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import Finding, Imports, InstructionFile, View
from agent_enforce_plugins._common.gemini_family.ignore_files import Ignored, ignore_file, lines_of
from agent_enforce_plugins._common.gemini_family.layers import in_hashed_folder, strings_in
from agent_enforce_plugins._common.gemini_family.prompts import (
    context_files,
    files_in,
    included,
    injected,
    project_top,
    prompt,
    skills_in,
    system_prompt,
)
from agent_enforce_plugins._common.import_syntaxes import QWEN_CODE
from agent_enforce_plugins._common.instruction_files import files_under, front_matter
from agent_enforce_plugins.qwen_code import options
from agent_enforce_plugins.qwen_code.extensions import extensions
from agent_enforce_plugins.qwen_code.layers import QwenSettings
from agent_enforce_plugins.qwen_code.read_rules import READ_TOOL, rules_in_effect
from agent_enforce_plugins.qwen_code.search import ignore_files
from agent_enforce_plugins.qwen_code.stores import runtime_folder


def imports_from(view: View, folder: Path) -> Imports:
    """Return how a context file in this folder imports others."""
    return Imports(hops=5, within=project_top(view, folder), syntax=QWEN_CODE)


def skills(settings: QwenSettings) -> Iterator[InstructionFile]:
    """Yield the skills, which load even in a folder that is not trusted, as subagents do."""
    view = settings.view
    for owner in (*_own_folders(settings), view.home / ".agents", view.cwd / ".agents"):
        yield from (prompt(view, path) for path in skills_in(view, owner / "skills"))
    for entry in settings.per_layer(*options.SKILL_FOLDERS.key):
        for folder in filter(None, (settings.path(e.strip()) for e in strings_in(entry.value))):
            yield from (
                prompt(view, path, named_by=entry.layer) for path in skills_in(view, folder)
            )


def subagents(settings: QwenSettings) -> list[Path]:
    return [path for e in _own_folders(settings) for path in files_in(settings.view, e / "agents")]


def files(settings: QwenSettings) -> Iterator[InstructionFile | Finding]:
    view, here = settings.view, settings.view.cwd / ".qwen"
    yield from skills(settings)
    paths = [*subagents(settings), here / "PROJECT_SUMMARY.md", here / "review-rules.md"]
    for folder in _own_folders(settings):
        paths.append(folder / "loop.md")
        # It loads this file as it does a context file.
        yield prompt(view, folder / "output-language.md", imports=imports_from(view, folder))
        yield from _commands_and_workflows(settings, folder)
    yield from (prompt(view, path) for path in paths)
    yield system_prompt(settings, "QWEN_SYSTEM_MD", here / "system.md")
    identity = settings.variable("QWEN_SYSTEM_IDENTITY_MD")
    if path := settings.path((identity.value or "").strip()):
        yield prompt(view, path, named_by=identity.layer)._replace(causes=tuple(identity.at()))
    if tasks := in_hashed_folder(view, runtime_folder(settings) / "tmp", "scheduled_tasks.json"):
        yield prompt(view, tasks, named_by=settings.named("workspace"))
    yield from _output_styles(settings)
    yield from _of_extensions(settings)


def _own_folders(settings: QwenSettings) -> list[Path]:
    return list(dict.fromkeys([settings.config_dir, settings.view.cwd / ".qwen"]))


def _commands_and_workflows(
    settings: QwenSettings, folder: Path, skipped: str | None = None
) -> Iterator[InstructionFile | Finding]:
    view = settings.view

    def refuses(path: Path) -> bool:
        _, ignored = settings.once(ignore_files)
        if settings.is_on(options.RESPECT_OWN_IGNORE) and ignored.covers(view, path):
            return True
        if not (settings.is_on(options.RESPECT_GITIGNORE) and view.is_ignored(path)):
            return False
        # Git also heeds a person's global ignore file, which Qwen Code does not read.
        lines = lines_of(ignore_file(view, view.cwd / ".gitignore"))
        return Ignored(view, [lines]).covers(view, path)

    def refuses_to_print(path: Path) -> bool:
        if view.in_root(path):  # in repo scope the rules are anchored at a made-up folder
            path = Path(view.anchors.root, path.relative_to(view.root))
        return rules_in_effect(settings, READ_TOOL).blocks(path.as_posix())

    paths = files_under(view, folder / "commands", ".md", ".toml")
    commands = [prompt(view, path, skipped=skipped) for path in paths]
    workspace = [view.cwd, *(each for each, _ in included(settings))]
    yield from (*commands, *injected(view, commands, workspace, refuses, refuses_to_print))
    for path in files_in(view, folder / "workflows", ".js"):
        yield prompt(view, path, skipped=skipped)


def _output_styles(settings: QwenSettings) -> Iterator[InstructionFile]:
    view = settings.view
    chosen = settings.expand(str(settings.option(options.OUTPUT_STYLE).value or "")).strip().lower()
    for folder in _own_folders(settings):
        for path in files_in(view, folder / "output-styles"):
            names = (path.stem, str(front_matter(view, path, "name")))
            is_chosen = chosen in (name.strip().lower() for name in names)
            yield prompt(view, path, skipped=None if is_chosen else "it is not the chosen style")


def _of_extensions(settings: QwenSettings) -> Iterator[InstructionFile | Finding]:
    view = settings.view
    for extension in extensions(settings):
        folder, skipped = extension.folder, extension.plugin.off
        for path in context_files(extension, "QWEN.md"):
            imports = imports_from(view, path.parent)
            yield prompt(view, path, skipped=skipped, imports=imports)
        paths = [
            *skills_in(view, folder / "skills"),
            *files_in(view, folder / "agents"),
            *files_under(view, folder / "rules", ".md"),
        ]
        yield from (prompt(view, path, skipped=skipped) for path in paths)
        yield from _commands_and_workflows(settings, folder, skipped)
