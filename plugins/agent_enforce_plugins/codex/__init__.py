"""OpenAI Codex CLI."""

from agent_enforce.api import Signs, Tool, deferred, hookimpl

CODEX = Tool(
    id="codex",
    name="Codex",
    proven=("0.177.3",),
    evidence="macOS, Windows and MDM rest on its source",
    signs=Signs(
        repository=(".codex",),
        nested=(".codex/config.toml", ".codex/hooks.json"),
        home=(".codex",),
        commands=("codex",),
        variables=("CODEX_HOME",),
        packages=("@openai/codex",),
    ),
    load=deferred(f"{__name__}.layers", "load"),
    package=__name__,
    around=deferred(f"{__name__}.layers", "with_launch_limits"),
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [CODEX]
