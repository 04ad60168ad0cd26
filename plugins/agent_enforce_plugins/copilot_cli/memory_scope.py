"""`memory-scope: repository`. The model picks each memory's scope, and no setting narrows it."""

from collections.abc import Iterator

from agent_enforce.api import Finding, limit
from agent_enforce_plugins.copilot_cli import memory
from agent_enforce_plugins.copilot_cli.layers import CopilotSettings

lock = memory.lock


def check(settings: CopilotSettings, want: object) -> Iterator[Finding]:
    yield from memory.switched_off(
        settings,
        "memory is on: it shares repository facts with every collaborator,"
        " and takes facts about the user to every repository",
    )
    yield limit("facts already stored stay on GitHub until they are deleted or expire")
