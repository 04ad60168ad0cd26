"""OpenAI Codex CLI."""

from agent_enforce.api import Signs, Tool, hookimpl
from agent_enforce_plugins.codex import deny_read, hide_env, memory
from agent_enforce_plugins.codex.layers import load, with_launch_limits

_CONTROLS = {"memory": memory, "deny-read": deny_read, "hide-env": hide_env}

CODEX = Tool(
    id="codex",
    name="Codex",
    evidence="proven on 0.177.3 on Linux; macOS, Windows and MDM rest on its source",
    signs=Signs(
        repository=(".codex",),
        nested=(".codex/config.toml",),
        home=(".codex",),
        commands=("codex",),
        variables=("CODEX_HOME",),
    ),
    load=load,
    checks={name: with_launch_limits(module.check) for name, module in _CONTROLS.items()},
    locks={name: module.lock for name, module in _CONTROLS.items()},
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [CODEX]
