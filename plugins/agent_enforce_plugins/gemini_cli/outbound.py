"""`outbound: off`."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, limit
from agent_enforce_plugins._common.gemini_family.telemetry import (
    STATISTICS,
    TELEMETRY_OFF,
    statistics,
    telemetry,
)
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings


def check(settings: GeminiSettings, want: object) -> Iterator[Finding]:
    yield statistics(settings, settings.flag(*STATISTICS, default=True), "Google")
    yield from telemetry(settings, "GEMINI_TELEMETRY")


def lock(settings: GeminiSettings, want: object) -> Iterator[Edit | Finding]:
    yield from (settings.named("system").set(key, value) for key, value in TELEMETRY_OFF.items())
    yield limit("GEMINI_TELEMETRY_* variables, a repository's .env included, beat every file")
