"""`outbound: off`."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, Place, Setting, fails, holds, limit
from agent_enforce_plugins.opencode.layers import OpenCodeSettings, is_on, with_schema

_ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT"
_SPANS = ("experimental", "openTelemetry")
_BY_VARIABLE = f"{_ENDPOINT} switches telemetry on wherever it is set; no file can prevent that"


def check(settings: OpenCodeSettings, want: object) -> Iterator[Finding]:
    failures = list(_failures(settings))
    yield from failures or [holds("no telemetry is exported, and no session is shared by itself")]
    if settings.view.scope == "repo":
        yield limit(_BY_VARIABLE)
    if settings.get("share").value != "disabled":
        yield limit('releases that still have /share obey it unless share is "disabled"')
    yield limit(
        "it still looks for updates and fetches its model list, unless"
        " OPENCODE_DISABLE_AUTOUPDATE and OPENCODE_DISABLE_MODELS_FETCH are set"
    )


def _failures(settings: OpenCodeSettings) -> Iterator[Finding]:
    env, spans, share = settings.view.env, settings.get(*_SPANS), settings.get("share")
    if env.get(_ENDPOINT):
        yield fails(f"telemetry is exported to {_ENDPOINT}", [Place(None, (_ENDPOINT,))])
    if spans.value:
        fix = Fix("set experimental.openTelemetry to false", settings.assign(spans, False))
        yield fails("V1 records prompts in its telemetry", settings.blame(spans), fix)
    if causes := _sharing_causes(settings, share):
        fix = Fix('set share to "disabled"', settings.assign(share, "disabled"))
        yield fails("releases that still have sharing publish every session", causes, fix)


def _sharing_causes(settings: OpenCodeSettings, share: Setting) -> list[Place]:
    if share.value == "disabled":
        return []
    if is_on(settings.view.env.get("OPENCODE_AUTO_SHARE")):
        return [Place(None, ("OPENCODE_AUTO_SHARE",))]
    if share.value is None:
        older_name = settings.get("autoshare")
        return older_name.at() if older_name.value else []
    return [] if share.value == "manual" else settings.blame(share)


def lock(settings: OpenCodeSettings, want: object) -> Iterator[Edit | Finding]:
    managed = settings.managed_file
    yield from with_schema([managed.set(("share",), "disabled"), managed.set(_SPANS, False)])
    yield limit(_BY_VARIABLE)
