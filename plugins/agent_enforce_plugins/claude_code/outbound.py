"""`outbound: off`: usage statistics, error reports, content in telemetry, and session sync."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, Setting, fails, holds, limit
from agent_enforce_plugins.claude_code.layers import (
    CONTENT_IN_TELEMETRY,
    ClaudeSettings,
    from_any_folder,
    switch,
)

# This one stops security updates too, so it is accepted but never written.
_EVERYTHING = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"
_STATISTICS, _ERRORS = "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"
_MIRROR, _REMOTE_CONTROL = "autoUploadSessions", "remoteControlAtStartup"
_LEFT_OPEN = "/feedback, /remote-control, update checks and WebFetch's host check are not judged"


def check(settings: ClaudeSettings, want: object) -> Iterator[Finding]:
    yield from from_any_folder(settings, _verdict)
    yield limit(_LEFT_OPEN)


def _verdict(settings: ClaudeSettings) -> Iterator[Finding]:
    yield _reports(settings)
    yield from _open_telemetry(settings)
    yield from _session_sync(settings)


def _is_set(variable: Setting) -> bool:
    """Any text counts, "0" too."""
    return variable.value not in (None, "", [], [""])


def _reports(settings: ClaudeSettings) -> Finding:
    everything = settings.variable(_EVERYTHING)
    if _is_set(everything):
        return holds("it sends no usage statistics or error reports", everything.at())
    switches = {"error reports": settings.variable(_ERRORS)}
    if not switch(settings.variable("DO_NOT_TRACK").value):
        switches = {"usage statistics": settings.variable(_STATISTICS), **switches}
    unset = {traffic: each for traffic, each in switches.items() if not _is_set(each)}
    if not unset:
        places = [place for each in switches.values() for place in each.at()]
        return holds("it sends no usage statistics or error reports", places)
    places = [place for each in (everything, *unset.values()) for place in settings.blame(each)]
    edits = [edit for each in unset.values() for edit in settings.assign(each, "1")]
    return fails(f"it sends {' and '.join(unset)}", places, Fix("switch them off in env", edits))


def _open_telemetry(settings: ClaudeSettings) -> Iterator[Finding]:
    if not switch(settings.variable("CLAUDE_CODE_ENABLE_TELEMETRY").value):
        return
    for name in CONTENT_IN_TELEMETRY:
        variable = settings.variable(name)
        if switch(variable.value):
            fix = Fix(f'set env.{name} to "0"', settings.assign(variable, "0"))
            yield fails(f"{name} puts the conversation into telemetry", variable.at(), fix)
    yield limit("OpenTelemetry is on, and exports events and metrics to your own collector")


def _session_sync(settings: ClaudeSettings) -> Iterator[Finding]:
    keys = [_MIRROR] if settings.get("disableRemoteControl").value else [_MIRROR, _REMOTE_CONTROL]
    for key in keys:
        setting = settings.get(key)
        if setting.value is None:
            setting = settings.remembered(key)
        if setting.value is True:
            fix = Fix(f"set {key} to false", settings.assign(setting, False), unsafe=True)
            yield fails(f"{key} copies each session to claude.ai", setting.at(), fix)


def lock(settings: ClaudeSettings, want: object) -> Iterator[Edit | Finding]:
    managed = settings.managed_file
    yield from (managed.set(("env", name), "1") for name in (_STATISTICS, _ERRORS))
    yield from (managed.set(("env", name), "0") for name in CONTENT_IN_TELEMETRY)
    yield from (managed.set((key,), False) for key in (_MIRROR, _REMOTE_CONTROL))
    yield limit(_LEFT_OPEN)
