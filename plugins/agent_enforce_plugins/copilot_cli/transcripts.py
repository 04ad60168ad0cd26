"""`transcripts`."""

from collections.abc import Iterator

from agent_enforce.api import Finding, unsupported
from agent_enforce_plugins.copilot_cli.layers import CopilotSettings


def check(settings: CopilotSettings, days: int | None) -> Iterator[Finding]:
    yield unsupported(
        "it keeps every session, and has no setting that stops or expires them",
        "delete session-state/ and session-store.db in its folder on a schedule: with memory off,"
        " the model can still query past sessions",
    )
