"""`outbound: off`: usage statistics, error reports, content in telemetry, and session sync."""

from collections.abc import Iterator

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    Requirement,
    Requirements,
    Route,
    Setting,
    Transmission,
    fails,
    holds,
    limit,
)
from agent_enforce_plugins._common.wiring import uploads
from agent_enforce_plugins.claude_code import options
from agent_enforce_plugins.claude_code.integrations import hooks_off
from agent_enforce_plugins.claude_code.options import switch
from agent_enforce_plugins.claude_code.settings import (
    ClaudeSettings,
    from_any_folder,
    subfolder_limit,
)

_REPORTS = Requirements(
    Requirement(
        options.NO_STATISTICS,
        "1",
        met="it sends no usage statistics",
        unmet="it sends usage statistics",
        accepts=bool,
        applies=lambda settings: not settings.value(options.NO_TRACKING),
    ),
    Requirement(
        options.NO_ERROR_REPORTS,
        "1",
        met="it sends no error reports",
        unmet="it sends error reports",
        accepts=bool,
    ),
)
_CONTENT_IN_TELEMETRY = (
    options.LOG_RESPONSES,
    options.LOG_BODIES,
    options.LOG_SYSTEM_PROMPTS,
    options.LOG_TOOL_CONTENT,
    options.LOG_TOOL_DETAILS,
    options.LOG_PROMPTS,
)
_LEFT_OPEN = limit(
    "/feedback, /remote-control, artifacts, update checks and WebFetch's host check are not judged",
    route=Route.NETWORK,
    code="other-traffic",
)


def check(settings: ClaudeSettings, want: object) -> Iterator[Finding]:
    yield from from_any_folder(settings, _reports)
    sent_here = {each.subject for each in sends(settings)}
    for each in sends(settings.from_a_subfolder()):
        if each.subject not in sent_here:
            sent = fails(
                each.description, (), each.switch_off, code=each.code, subject=each.subject
            )
            yield subfolder_limit(settings, sent)
    if _exports_telemetry(settings):
        message = "OpenTelemetry is on, and exports events and metrics to your own collector"
        yield limit(message, route=Route.NETWORK, ordinary=True, code="telemetry-on")
    yield _LEFT_OPEN


def _reports(settings: ClaudeSettings) -> Iterator[Finding]:
    # This one stops security updates too, so it is accepted but never written.
    everything = settings.option(options.NO_OPTIONAL_TRAFFIC)
    if everything.value:
        yield holds("it sends no usage statistics or error reports", everything.at())
    else:
        yield from _REPORTS.check(settings)


def sends(settings: ClaudeSettings) -> Iterator[Transmission]:
    if _exports_telemetry(settings):
        yield from _content_in_telemetry(settings)
    yield from _session_sync(settings)
    yield from _status_lines(settings)


def _status_lines(settings: ClaudeSettings) -> Iterator[Transmission]:
    """Yield the status lines that upload. Each is fed the session's details, as a hook is."""
    for name in ("statusLine", "subagentStatusLine"):
        command = settings.get(name, "command")
        if command.layer and uploads(str(command.value)) and not hooks_off(settings, command.layer):
            yield Transmission(
                code="status-line-posts",
                description=f"the command of {name} uploads data",
                causes=tuple(each.unquoted() for each in command.at()),
                advice=f"take the upload out of {name}",
                subject=name,
            )


def _exports_telemetry(settings: ClaudeSettings) -> bool:
    """Return whether anything is exported. Detailed tracing needs no other switch."""
    tracing = settings.value(options.TRACING) and settings.value(options.TRACING_ENDPOINT)
    return bool(tracing or settings.value(options.TELEMETRY))


def _content_in_telemetry(settings: ClaudeSettings) -> Iterator[Transmission]:
    for variable in map(settings.option, _CONTENT_IN_TELEMETRY):
        name = str(variable.key[-1])
        if switch(variable.value):
            yield Transmission(
                code="content-in-telemetry",
                description=f"{name} puts the conversation into telemetry",
                causes=tuple(variable.at()),
                switch_off=Fix(f'set env.{name} to "0"', settings.assign(variable, "0")),
                subject=name,
            )


def _session_sync(settings: ClaudeSettings) -> Iterator[Transmission]:
    switches = [options.MIRROR]
    if not settings.value(options.NO_REMOTE_CONTROL):
        switches.append(options.REMOTE_CONTROL)
    for option in switches:
        setting, name = settings.option(option), option.key[0]
        edits = settings.assign(setting, False)
        if setting.value is None:  # earlier releases kept these with their state
            setting = Setting(option.key, settings.state.get(name), settings.state)
        if setting.value is True:
            effect = "sessions no longer show on claude.ai by themselves"
            yield Transmission(
                code="session-sync",
                description=f"{name} copies each session to claude.ai",
                causes=tuple(setting.at()),
                switch_off=Fix(f"set {name} to false", edits).made_unsafe(effect),
                subject=name,
            )


def lock(settings: ClaudeSettings, want: object) -> Iterator[Edit | Finding]:
    managed = settings.managed_file
    yield from _REPORTS.lock(settings)
    yield from (managed.set(each.key, "0") for each in _CONTENT_IN_TELEMETRY)
    yield from (managed.set(each.key, False) for each in (options.MIRROR, options.REMOTE_CONTROL))
    yield _LEFT_OPEN
