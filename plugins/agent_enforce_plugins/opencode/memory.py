"""`memory: off`. OpenCode has no memory of its own, but a plugin can give it one."""

import re
from collections.abc import Iterator

from agent_enforce.api import Finding, Settings, holds, limit, unknown

_SOUNDS_LIKE_MEMORY = re.compile(r"memory|\bmem0?\b", re.IGNORECASE)


def check(settings: Settings, want: object) -> Iterator[Finding]:
    for say in (*settings.says("plugin"), *settings.says("plugins")):
        for index, entry in enumerate(say.value if isinstance(say.value, list) else ()):
            if _SOUNDS_LIKE_MEMORY.search(str(entry)):
                where = say._replace(key=(*say.key, index)).at()[0].locate()
                yield unknown(
                    f"the plugin at {where} looks like a memory add-on",
                    "remove it, or rule it out with `integrations`",
                )
    yield holds("it has no memory of its own")
    yield limit("a plugin or an MCP server can add memory; `integrations` governs those")
