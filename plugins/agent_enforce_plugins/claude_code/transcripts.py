"""The check and the lock of `transcripts` for Claude Code."""

from collections.abc import Iterator
from datetime import date, timedelta

from agent_enforce.api import Edit, Finding, Requirement, Route, Status, changes_work, fails, limit
from agent_enforce_plugins.claude_code import options
from agent_enforce_plugins.claude_code.memory_folders import one_name, project_name
from agent_enforce_plugins.claude_code.settings import ClaudeSettings, from_any_folder

# cleanupPeriodDays must never be 0, which is invalid and voids the whole file.
_NONE_SAVED = Requirement(
    options.NO_HISTORY,
    "1",
    met="it saves neither transcripts nor prompt history",
    unmet="it saves every conversation, tool results included",
    accepts=bool,
    consequence="--resume and --continue find no new session",
)


def check(settings: ClaudeSettings, most_days: int | None) -> Iterator[Finding]:
    yield from from_any_folder(settings, lambda start: _verdict(start, most_days))


def _verdict(settings: ClaudeSettings, most_days: int | None) -> Iterator[Finding]:
    none_saved = _NONE_SAVED.check(settings)
    if none_saved.status is Status.PASS:
        yield none_saved
        message = "what was saved before stays on disk; `claude purge` removes it"
        yield limit(message, route=Route.STORED, code="old-transcripts")
    elif most_days is None:
        yield none_saved
    else:
        yield from _retention(settings, most_days)


def _retention(settings: ClaudeSettings, most_days: int) -> Iterator[Finding]:
    kept = f"it keeps transcripts for {settings.value(options.RETENTION)} days"
    period = Requirement(
        options.RETENTION,
        most_days,
        met=kept,
        unmet=kept,
        accepts=lambda days: days <= most_days,
        # The sweep takes in the whole configuration folder, and no undo brings a transcript back.
        consequence=(
            f"starting it here deletes every project's transcripts older than {most_days} days"
        ),
    ).check(settings)
    if period.status is Status.FAIL:
        yield period
    elif any(layer.rejection for layer in settings.layers):
        yield fails("it sweeps no transcripts while a settings file is invalid", code="no-sweep")
    elif (bare := settings.option(options.BARE_MODE)).value:
        message = f"it sweeps no transcripts while {bare.key[-1]} is set"
        yield fails(message, bare.at(), advice="unset it", code="no-sweep-when-bare")
    else:
        yield period
        yield from _linked_folder(settings)
        yield from _one_sweep_a_day(settings, most_days)
        message = "the desktop app's sessions follow desktopSessionCleanupPeriodDays"
        yield limit(message, route=Route.STORED, code="desktop-sessions")


def _linked_folder(settings: ClaudeSettings) -> Iterator[Finding]:
    """Yield a failure if the project's folder is a link, which the sweep does not follow."""
    view, projects = settings.view, settings.config_dir / "projects"
    folder = projects / (one_name(settings) or project_name(view.cwd))
    if view.scope == "machine" and view.resolve(folder).parent != view.resolve(projects):
        message = f"it sweeps no transcripts of this project while {view.show(folder)} is a link"
        yield fails(message, [view.place(folder)], advice="remove the link", code="linked-folder")


def _one_sweep_a_day(settings: ClaudeSettings, most_days: int) -> Iterator[Finding]:
    """Yield what follows from the marker, whose date holds every project's sweep back for a day."""
    view, marker = settings.view, settings.config_dir / ".last-cleanup"
    message = "the sweep runs only when Claude Code does, and at most once a day"
    yield limit(message, route=Route.STORED, code="sweep-needs-a-start")
    found = view.stat(marker) if view.scope == "machine" else None
    if found and date.fromtimestamp(found.st_mtime) > view.today + timedelta(days=1):
        message = f"it sweeps no transcripts while {view.show(marker)} is dated in the future"
        yield fails(message, [view.place(marker)], advice="delete that file", code="sweep-put-off")
    own = [e for e in settings.layers if not (e.document and view.in_root(e.document.path))]
    elsewhere = ClaudeSettings(view, own, settings.config_dir).value(options.RETENTION)
    if elsewhere > most_days:
        message = f"a session in another folder can take the day's sweep, and keep {elsewhere} days"
        advice = "set cleanupPeriodDays in the user's or the managed settings"
        yield limit(
            message, route=Route.STORED, ordinary=True, advice=advice, code="swept-elsewhere"
        )


def lock(settings: ClaudeSettings, most_days: int | None) -> Iterator[Edit | Finding]:
    managed, period = settings.all_managed, options.RETENTION
    if most_days is None:
        yield managed.set(options.NO_HISTORY.key, "1")
        yield managed.set(options.LOG_BODIES.key, "0")
        yield changes_work("--resume and --continue find no new session", code="no-resume")
        return
    # The period is never set above the default, nor above what an earlier rule has locked.
    days = min(most_days, managed.get(*period.key) or period.default)
    yield managed.set(period.key, days)
    message = f"every project's transcripts are deleted once they are {days} days old"
    yield changes_work(message, code="transcripts-deleted")
    message = "the prompts in history.jsonl may outlast the sweep"
    yield limit(message, route=Route.STORED, code="prompt-history")
