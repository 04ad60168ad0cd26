"""Claude Code."""

from agent_enforce.api import Signs, Tool, deferred, hookimpl

CLAUDE_CODE = Tool(
    id="claude-code",
    name="Claude Code",
    proven=("2.1.358",),
    evidence="macOS, Windows and MDM rest on its docs",
    signs=Signs(
        repository=(".claude", "CLAUDE.md", ".mcp.json"),
        local=(".claude/settings.local.json",),
        nested=(
            ".claude/settings.json",
            ".claude/settings.local.json",
            ".claude/agents/",
            ".mcp.json",
        ),
        home=(".claude", ".claude.json"),
        commands=("claude",),
        variables=("CLAUDE_CONFIG_DIR",),
        packages=("@anthropic-ai/claude-code",),
    ),
    load=deferred(f"{__name__}.layers", "load"),
    package=__name__,
    around=deferred(f"{__name__}.layers", "under_any_management"),
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [CLAUDE_CODE]
