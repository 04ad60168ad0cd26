"""Gemini CLI."""

from agent_enforce.api import Signs, Tool, deferred, hookimpl

GEMINI_CLI = Tool(
    id="gemini-cli",
    name="Gemini CLI",
    proven=("0.72.0",),
    evidence="macOS and Windows rest on its source",
    signs=Signs(
        repository=(".gemini", ".geminiignore", "GEMINI.md"),
        local=(".gemini/.env",),
        nested=(".gemini/settings.json", ".gemini/.env"),
        home=(".gemini",),
        commands=("gemini",),
        variables=("GEMINI_CLI_HOME",),
        packages=("@google/gemini-cli",),
    ),
    load=deferred(f"{__name__}.layers", "load"),
    package=__name__,
    around=deferred(f"{__name__}.layers", "with_launch_limits"),
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [GEMINI_CLI]
