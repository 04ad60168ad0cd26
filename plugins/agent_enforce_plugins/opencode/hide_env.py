"""`hide-env`."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Settings, unsupported


def check(settings: Settings, want: object) -> Iterator[Finding]:
    yield unsupported(
        "it has no filter: its shell and its local MCP servers get every variable",
        "start it without them (env -u NAME opencode); denying `env` still leaves `echo $NAME`",
    )
