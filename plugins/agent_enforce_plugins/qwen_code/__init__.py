"""Qwen Code."""

from agent_enforce.api import Signs, Tool, deferred, hookimpl

QWEN_CODE = Tool(
    id="qwen-code",
    name="Qwen Code",
    proven=("0.24.4",),
    evidence="macOS and Windows rest on its source, and Mem0 on the docs of a later release",
    signs=Signs(
        repository=(".qwen", ".qwenignore", "QWEN.md"),
        local=(".qwen/.env", ".qwen/QWEN.local.md"),
        nested=(".qwen/settings.json", ".qwen/.env"),
        home=(".qwen",),
        commands=("qwen",),
        variables=("QWEN_HOME",),
        packages=("@qwen-code/qwen-code",),
    ),
    load=deferred(f"{__name__}.layers", "load"),
    package=__name__,
    around=deferred(f"{__name__}.layers", "with_launch_limits"),
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [QWEN_CODE]
