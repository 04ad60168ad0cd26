"""Claude Code."""

from agent_enforce.api import Signs, Tool, hookimpl
from agent_enforce_plugins.claude_code.layers import load, under_any_management

CLAUDE_CODE = Tool(
    id="claude-code",
    name="Claude Code",
    proven=("2.1.358",),
    evidence="macOS, Windows and MDM rest on its docs",
    signs=Signs(
        repository=(".claude", "CLAUDE.md"),
        local=(".claude/settings.local.json",),
        nested=(".claude/settings.json", ".claude/settings.local.json"),
        home=(".claude", ".claude.json"),
        commands=("claude",),
        variables=("CLAUDE_CONFIG_DIR",),
        packages=("@anthropic-ai/claude-code",),
    ),
    load=load,
    package=__name__,
    around=under_any_management,
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [CLAUDE_CODE]
