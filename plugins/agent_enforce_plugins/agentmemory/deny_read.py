"""`deny-read`."""

from collections.abc import Iterator

from agent_enforce.api import Finding, unsupported


def check(settings: object, paths: object) -> Iterator[Finding]:
    yield unsupported(
        "it has no path filter, so its hooks capture whatever an agent reads",
        "deny the paths in each agent",
    )
