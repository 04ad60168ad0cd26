"""What takes the effect of a key away, where that depends on a layer or on another file."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import FrontMatter, Key, Setting, View
from agent_enforce_plugins._common.instruction_files import front_matter, role_of
from agent_enforce_plugins._common.integrations.plugin_contents import plugin_file
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins.claude_code import options
from agent_enforce_plugins.claude_code.customisations import texts
from agent_enforce_plugins.claude_code.plugins import MANIFEST, plugins
from agent_enforce_plugins.claude_code.prompts import is_forced
from agent_enforce_plugins.claude_code.settings import ClaudeSettings


def overrides(settings: ClaudeSettings, key: Key) -> Iterator[Setting]:
    view = settings.view
    if key == ("model",):
        yield from _model_of_the_main_agent(settings)
    elif key == ("effortLevel",):
        yield from _efforts_by_model(settings)
    elif key == options.OUTPUT_STYLE.key:
        forced = (each for each in texts(settings, "outputStyles") if is_forced(view, each))
        yield from (_in_header(view, each.path, "force-for-plugin") for each in forced)
    elif key[0] == "hooks":
        yield from _switches_of_hooks(settings, key)
    elif key == options.NO_HOOKS.key and not _is_managed(settings.option(options.NO_HOOKS)):
        yield from filter(_is_managed, settings.per_layer("hooks"))


def _model_of_the_main_agent(settings: ClaudeSettings) -> Iterator[Setting]:
    """Yield the model of the subagent that a setting or a plugin makes the session's own."""
    view, chosen = settings.view, [settings.get("agent").value]
    for folder in (
        e for plugin in plugins(settings) if not plugin.entry.off for e in plugin.folders
    ):
        chosen.append(plugin_file(view, folder / "settings.json").get("agent"))
        chosen.append(plugin_file(view, folder / MANIFEST).get("settings", "agent"))
    names = {str(each).rpartition(":")[2] for each in chosen if each}
    for agent in texts(settings, "agents") if names else ():
        if str(front_matter(view, agent.path, "name") or agent.path.stem) in names:
            model = _in_header(view, agent.path, "model")
            if model.value not in ("inherit", settings.get("model").value):
                yield model


def _efforts_by_model(settings: ClaudeSettings) -> Iterator[Setting]:
    """Yield each model's own level that is set in the file of effortLevel, or in a higher one."""
    general = settings.get("effortLevel")
    for layer in reversed([each for each in settings.layers if each.active]):
        for model in table(layer.get("modelSettings")):
            key = ("modelSettings", model, "effortLevel")
            if general.layer and layer.get(*key) != general.value:
                yield Setting(key, layer.get(*key), layer)
        if layer is general.layer:
            return


def _switches_of_hooks(settings: ClaudeSettings, key: Key) -> Iterator[Setting]:
    """Yield what stops the hooks at this key. Only a managed switch stops a managed hook."""
    written = settings.per_layer(*map(str, key))
    disabled = settings.option(options.NO_HOOKS)
    if written and _is_managed(disabled):
        yield disabled
    elif not all(map(_is_managed, written)):
        yield from (disabled, settings.option(options.MANAGED_HOOKS_ONLY))
        locked = settings.option(options.ONLY_FROM_PLUGINS)
        if locked.value is True or "hooks" in items(locked.value):
            yield locked


def _is_managed(setting: Setting) -> bool:
    return bool(setting.value and setting.layer and setting.layer.name == "managed")


def _in_header(view: View, path: Path, name: str) -> Setting:
    header = view.layer("front matter", path, role_of(view, path), FrontMatter())
    return Setting((name,), header.get(name), header)
