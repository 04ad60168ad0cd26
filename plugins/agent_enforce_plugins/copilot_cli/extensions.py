"""Extensions: scripts that join a session, and that can register any hook or tool."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_enforce.api import Integration, Layer
from agent_enforce_plugins._common.integrations import reading
from agent_enforce_plugins.copilot_cli import options
from agent_enforce_plugins.copilot_cli.settings import CopilotSettings

LAYER = "extension"
_SCRIPTS = ("extension.mjs", "extension.js", "extension.cjs")


def entries(settings: CopilotSettings) -> Iterator[Integration]:
    """Yield each of the user's and the repository's as a plugin that brings a hook."""
    view, disabled = settings.view, settings.option(options.DISABLED_EXTENSIONS)
    forced = view.env.get("GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS") == "true"
    for source, folder, distrust in (
        ("user", settings.config_dir / "extensions", None),
        ("project", view.root / ".github/extensions", None if forced else settings.distrust),
    ):
        for hook in _scripts(settings, folder):
            name = f"{source}:{hook.label}"
            # The list is in the user file, where a project's name would reach other repositories.
            edits = reading.appended(settings, disabled.key, name) if source == "user" else []
            hook = hook._replace(plugin=name, switch_off=edits, off=hook.off or distrust)
            hook = hook.unless(name in disabled.value, "disabledExtensions names it")
            yield hook._replace(kind="plugin", label=name, definition=None)
            if not hook.off:
                yield hook


def of_plugin(
    settings: CopilotSettings, plugin: Integration, folders: Iterable[Path]
) -> Iterator[Integration]:
    for folder in folders:
        for hook in _scripts(settings, folder):
            yield hook._replace(plugin=plugin.plugin, switch_off=plugin.switch_off)


def _scripts(settings: CopilotSettings, folder: Path) -> Iterator[Integration]:
    view = settings.view
    for own in reading.subfolders(view, folder):
        for path in filter(view.exists, (own / name for name in _SCRIPTS)):
            if not (view.scope == "repo" and view.is_ignored(path)):
                layer = Layer(LAYER, {}, view.place(path).document)
                hook = Integration("hook", own.name, layer, (), {"command": view.show(path)})
                yield hook.unless(not _are_on(settings), "extensions are not switched on")


def _are_on(settings: CopilotSettings) -> bool:
    """Return whether extensions may load.

    Only a person's own settings decide that, so a repository cannot count on their being off.
    """
    if not settings.view.installed:
        return True
    if settings.option(options.EXTENSION_MODE).value == "disabled":
        return False
    flag = settings.feature("EXTENSIONS")
    return bool(settings.option(options.EXPERIMENTAL).value) if flag is None else flag
