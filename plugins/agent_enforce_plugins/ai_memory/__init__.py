"""ai-memory, a memory server that agents feed through hooks and MCP."""

from agent_enforce.api import Signs, Tool, deferred, hookimpl

MARKER = ".ai-memory.toml"

AI_MEMORY = Tool(
    id="ai-memory",
    name="ai-memory",
    evidence="from its 3.x source and docs, not proven",
    signs=Signs(
        repository=(MARKER,),
        nested=(MARKER,),
        home=(
            MARKER,
            ".config/ai-memory",
            ".local/share/ai-memory",
            "Library/Application Support/ai-memory",
            "AppData/Local/ai-memory",
        ),
        commands=("ai-memory",),
        variables=("AI_MEMORY_DATA_DIR", "AI_MEMORY_HOME", "AI_MEMORY_SERVER_URL"),
    ),
    load=deferred(f"{__name__}.layers", "load"),
    package=__name__,
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [AI_MEMORY]
