"""Claude Code."""

from agent_enforce.api import Signs, Tool, hookimpl
from agent_enforce_plugins.claude_code import deny_read, hide_env, memory
from agent_enforce_plugins.claude_code.layers import load, under_any_management

_CONTROLS = {"memory": memory, "deny-read": deny_read, "hide-env": hide_env}

CLAUDE_CODE = Tool(
    id="claude-code",
    name="Claude Code",
    evidence="proven on 2.1.358 on Linux; macOS, Windows and MDM rest on its docs",
    signs=Signs(
        repository=(".claude", "CLAUDE.md"),
        local=(".claude/settings.local.json",),
        nested=(".claude/settings.json", ".claude/settings.local.json"),
        home=(".claude", ".claude.json"),
        commands=("claude",),
        variables=("CLAUDE_CONFIG_DIR",),
    ),
    load=load,
    checks={name: under_any_management(module.check) for name, module in _CONTROLS.items()},
    locks={name: module.lock for name, module in _CONTROLS.items()},
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [CLAUDE_CODE]
