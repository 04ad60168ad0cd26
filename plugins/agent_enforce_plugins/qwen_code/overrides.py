"""What takes the effect of a key away, where that depends on a value or on another file."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Key, Setting
from agent_enforce_plugins._common.gemini_family.overrides import stopped_hooks
from agent_enforce_plugins.qwen_code import integrations, options
from agent_enforce_plugins.qwen_code.approvals import subagents_in_yolo
from agent_enforce_plugins.qwen_code.layers import QwenSettings


def overrides(settings: QwenSettings, key: Key) -> Iterator[Setting | Finding]:
    if key[0] == "hooks":
        yield from stopped_hooks(integrations.entries(settings), key)
    elif key == options.MODE.key and settings.option(options.MODE).value != "yolo":
        yield from subagents_in_yolo(settings)
