"""`outbound: off`."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, fails, limit
from agent_enforce_plugins._common.gemini_family.telemetry import (
    STATISTICS,
    TELEMETRY_OFF,
    forced,
    overridable,
    statistics,
    telemetry,
)
from agent_enforce_plugins.qwen_code.layers import QwenSettings
from agent_enforce_plugins.qwen_code.memory import mem0, team_switch

_SPANS = ("telemetry", "includeSensitiveSpanAttributes")


def check(settings: QwenSettings, want: object) -> Iterator[Finding]:
    usage = overridable(settings, "QWEN_USAGE_STATISTICS_ENABLED", *STATISTICS, default=True)
    yield statistics(settings, usage, "Alibaba Cloud")
    variable = "QWEN_TELEMETRY_INCLUDE_SENSITIVE_SPAN_ATTRIBUTES"
    spans = overridable(settings, variable, *_SPANS, default=False)
    yield from telemetry(settings, "QWEN_TELEMETRY", spans)
    sync = team_switch(settings, "enableTeamMemorySync", "QWEN_CODE_MEMORY_TEAM_SYNC")
    if sync.value:
        fix = settings.switch_off(sync)._replace(unsafe=True)
        message = f"it pushes team memory as a session starts{forced(sync)}"
        yield fails(message, settings.blame(sync), fix)
    yield from mem0(settings, "it sends searches and notes to a Mem0 server")


def lock(settings: QwenSettings, want: object) -> Iterator[Edit | Finding]:
    yield from settings.locked(
        TELEMETRY_OFF | {_SPANS: False, ("memory", "enableTeamMemorySync"): False}
    )
    yield limit("QWEN_* variables, a repository's .env included, beat every file")
    yield limit("a user can still set up Mem0")
