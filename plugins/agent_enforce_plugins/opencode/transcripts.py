"""`transcripts`."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Settings, unsupported


def check(settings: Settings, most_days: int | None) -> Iterator[Finding]:
    yield unsupported(
        "it keeps every session, with tool output unredacted, and no setting limits that",
        "delete old sessions on a schedule (opencode session delete), or point XDG_DATA_HOME at"
        " a folder that is wiped",
    )
