"""`transcripts`."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, fails, holds, limit
from agent_enforce_plugins.claude_code.layers import ClaudeSettings, from_any_folder, switch

_SKIP = "CLAUDE_CODE_SKIP_PROMPT_HISTORY"
_PERIOD = "cleanupPeriodDays"
_DEFAULT_PERIOD = 30
_NEVER_SWEPT = "the prompts in history.jsonl are never swept"


def check(settings: ClaudeSettings, most_days: int | None) -> Iterator[Finding]:
    yield from from_any_folder(settings, lambda start: _verdict(start, most_days))


def _verdict(settings: ClaudeSettings, most_days: int | None) -> Iterator[Finding]:
    skip = settings.variable(_SKIP)
    if switch(skip.value):
        yield holds("it saves neither transcripts nor prompt history", skip.at())
        yield limit("what was saved before stays on disk; `claude purge` removes it")
    elif most_days is None:
        # Never cleanupPeriodDays 0: that is invalid, and voids the whole file.
        fix = Fix(f'set env.{_SKIP} to "1", ending --resume', settings.assign(skip, "1"), True)
        yield fails("it saves every conversation, tool results included", skip.at(), fix)
    else:
        yield from _retention(settings, most_days)


def _retention(settings: ClaudeSettings, most_days: int) -> Iterator[Finding]:
    period = settings.get(_PERIOD, default=_DEFAULT_PERIOD)
    if period.value > most_days:
        # The sweep takes in the whole configuration folder, and no undo brings a transcript back.
        description = f"set {_PERIOD} to {most_days}, which deletes any project's older transcripts"
        fix = Fix(description, settings.assign(period, most_days), unsafe=True)
        yield fails(f"it keeps transcripts for {period.value} days", settings.blame(period), fix)
    elif any(layer.rejection for layer in settings.layers):
        yield fails("it sweeps no transcripts while a settings file is invalid")
    else:
        yield holds(f"it keeps transcripts for {period.value} days", period.at())
        yield limit(f"the sweep runs only when Claude Code does, and {_NEVER_SWEPT}")
        yield limit("the desktop app's sessions follow desktopSessionCleanupPeriodDays")


def lock(settings: ClaudeSettings, most_days: int | None) -> Iterator[Edit | Finding]:
    managed = settings.managed_file
    if most_days is None:
        yield managed.set(("env", _SKIP), "1")
        return
    # Never above the default, nor above what an earlier rule has locked.
    yield managed.set((_PERIOD,), min(most_days, managed.get(_PERIOD, default=_DEFAULT_PERIOD)))
    yield limit(_NEVER_SWEPT)
