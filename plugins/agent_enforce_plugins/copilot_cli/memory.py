"""`memory: off` for Copilot CLI."""

from collections.abc import Iterator

from agent_enforce.api import (
    Finding,
    Fix,
    Requirement,
    Route,
    Status,
    fails,
    limit,
    unknown,
    unsupported,
)
from agent_enforce_plugins.copilot_cli import options, saved_approvals, scripts
from agent_enforce_plugins.copilot_cli.settings import OWN_HOME, CopilotSettings

MEMORY_OFF = Requirement(options.MEMORY, False, met="memory is off", unmet="memory is on")
RECALL = "the model can query the past sessions of every repository"

_RECALL_FLAG = "CLOUD_SESSION_STORE"
_UNRELEASED_MEMORY_FLAGS = (
    "CLOUD_SESSION_SEARCH_SIDEKICK_AGENT",
    "COPILOT_SUBCONSCIOUS",
    "FORGE_AGENT_ENABLED",
    "SESSION_SEARCH_SIDEKICK_AGENT",
)


def check(settings: CopilotSettings, want: object) -> Iterator[Finding]:
    yield from switched_off(settings, MEMORY_OFF)
    yield from _saved_approvals(settings)
    if fix := end_recall(settings):
        yield limit(RECALL, fix, route=Route.STORED, ordinary=True, code="session-recall")
    yield limit(
        "facts already stored stay on GitHub, where the cloud agent and code review use them;"
        " the repository's and the account's switches there need an attest rule",
        route=Route.ACCOUNT,
        code="stored-facts",
    )


def switched_off(settings: CopilotSettings, row: Requirement) -> Iterator[Finding]:
    if launches := scripts.lines_passing_flag(settings.view, "--enable-memory"):
        message = "a script starts it with --enable-memory, which overrides every setting"
        advice = "remove the flag; without it, -p runs have no memory"
        yield fails(message, launches, advice=advice, code="memory-flag")
    if not settings.view.installed:
        yield unsupported(
            "only each person's own settings can turn memory off",
            "run enforce --fix --user on each machine",
            code="user-file-only",
        )
        return
    finding = row.check(settings)
    if finding.status is Status.FAIL:
        note = f"it is read only from {settings.view.show(settings.config_dir / 'settings.json')}"
        ineffective = [
            layer.at("memory", note=note) for layer in settings.layers_without_effect("memory")
        ]
        fix = finding.fix and finding.fix._replace(narrower=OWN_HOME)
        finding = finding._replace(places=(*finding.places, *ineffective), fix=fix)
    yield finding
    for flag in filter(settings.feature, _UNRELEASED_MEMORY_FLAGS):
        message = f"the feature flag {flag} draws on past sessions, which enforce does not follow"
        yield unknown(message, "switch the flag off", code="memory-feature", subject=flag)


def end_recall(settings: CopilotSettings) -> Fix | None:
    """Return the fix that takes away the tool `session_store_sql`, or None if it is gone."""
    if not settings.view.installed or settings.feature(_RECALL_FLAG) is False:
        return None
    written = settings.option(options.FEATURES).value
    spellings = [name for name in written if name.upper() == _RECALL_FLAG] or [_RECALL_FLAG]
    flags = (settings.get(*options.FEATURES.key, name) for name in spellings)
    return Fix(
        f"switch the feature flag {_RECALL_FLAG} off",
        [edit for flag in flags for edit in settings.assign(flag, False)],
        consequences=("the model can no longer look up any past session",),
        narrower=OWN_HOME,
    )


def _saved_approvals(settings: CopilotSettings) -> Iterator[Finding]:
    saved = saved_approvals.file(settings)
    if saved.rejection:
        message = f"{saved.at().locate()} does not parse, so its approvals were not looked at"
        yield limit(message, route=Route.UNSEEN, code="approvals-unread")
    approvals = saved_approvals.of_this_repository(settings.view, saved)
    blanket = [key for key, approval in approvals if approval.get("kind") == "memory"]
    if blanket:
        yield fails(
            "a saved approval lets it store memories here unasked whenever memory is on",
            [saved.at(*key) for key in blanket],
            Fix("remove the saved memory approval", [saved.remove(key) for key in blanket[::-1]]),
            code="saved-approval",
        )


def lock(settings: CopilotSettings, want: object) -> Iterator[Finding]:
    yield limit(
        "the managed file cannot turn memory off; use the organisation's Copilot policy on GitHub",
        route=Route.ACCOUNT,
        code="not-locked",
    )
