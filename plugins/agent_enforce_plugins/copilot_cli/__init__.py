"""GitHub Copilot CLI."""

from agent_enforce.api import Signs, Tool, deferred, hookimpl

COPILOT_CLI = Tool(
    id="copilot-cli",
    name="Copilot CLI",
    proven=("1.0.102",),
    evidence="macOS, Windows and all that needs an account rest on its docs and source",
    signs=Signs(
        repository=(
            ".github/copilot",
            ".github/copilot-instructions.md",
            ".github/hooks",
            ".github/mcp.json",
            ".github/workflows/copilot-setup-steps.yml",
        ),
        local=(".github/copilot/settings.local.json",),
        mentions=((".github/workflows/*", "--enable-memory"),),
        home=(".copilot",),
        commands=("copilot",),
        variables=("COPILOT_HOME",),
        packages=("@github/copilot",),
    ),
    load=deferred(f"{__name__}.layers", "load"),
    package=__name__,
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [COPILOT_CLI]
