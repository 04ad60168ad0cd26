"""OpenAI Codex CLI."""

from agent_enforce.api import Signs, Tool, hookimpl
from agent_enforce_plugins.codex.layers import load, with_launch_limits

CODEX = Tool(
    id="codex",
    name="Codex",
    proven=("0.177.3",),
    evidence="macOS, Windows and MDM rest on its source",
    signs=Signs(
        repository=(".codex",),
        nested=(".codex/config.toml",),
        home=(".codex",),
        commands=("codex",),
        variables=("CODEX_HOME",),
        packages=("@openai/codex",),
    ),
    load=load,
    package=__name__,
    around=with_launch_limits,
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [CODEX]
