"""`outbound: off`, and what content it sends out."""

from collections.abc import Iterator

from agent_enforce.api import (
    Edit,
    Finding,
    Place,
    Requirement,
    Requirements,
    Route,
    Transmission,
    limit,
)
from agent_enforce_plugins.opencode.environment import is_on
from agent_enforce_plugins.opencode.options import AUTOSHARE, OPEN_TELEMETRY, SHARE
from agent_enforce_plugins.opencode.settings import OpenCodeSettings, with_schema

ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT"
_BY_VARIABLE = limit(
    f"{ENDPOINT} switches telemetry on wherever it is set; no file can prevent that",
    route=Route.FLAGS,
    code="telemetry-variable",
)
_NO_SHARING = Requirement(
    SHARE,
    "disabled",
    met="no session is shared",
    unmet='releases that still have /share obey it unless share is "disabled"',
    route=Route.RELEASE,
)
_ROWS = Requirements(
    Requirement(
        OPEN_TELEMETRY,
        False,
        met="it records no prompts for telemetry",
        unmet="V1 records prompts in its telemetry",
    ),
    _NO_SHARING,
)


def check(settings: OpenCodeSettings, want: object) -> Iterator[Finding]:
    yield from _ROWS.check(settings)
    if settings.view.scope == "repo":
        yield _BY_VARIABLE
    switches = ("OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_MODELS_FETCH")
    if not all(is_on(settings.view.env.get(name)) for name in switches):
        yield limit(
            "it still looks for updates and fetches its model list, unless"
            f" {' and '.join(switches)} are set",
            route=Route.NETWORK,
            code="update-checks",
        )


def lock(settings: OpenCodeSettings, want: object) -> Iterator[Edit | Finding]:
    managed = settings.managed_file
    yield from with_schema([managed.set(row.option.key, row.value) for row in _ROWS.rows])
    yield _BY_VARIABLE


def sends(settings: OpenCodeSettings) -> Iterator[Transmission]:
    if (endpoint := settings.variable(ENDPOINT)).value:
        yield Transmission(
            code="telemetry-exported",
            description=f"its logs and traces are exported to {ENDPOINT}",
            causes=tuple(endpoint.at()),
            advice=f"unset {ENDPOINT} where it is set",
        )
    if causes := _sharing_causes(settings):
        yield Transmission(
            code="automatic-sharing",
            description="releases that still have sharing publish every session",
            causes=tuple(causes),
            switch_off=_NO_SHARING.fix(settings),
        )
    if settings.service.get("remote"):
        yield Transmission(
            code="remote-access",
            description="V2's service offers its sessions through a public tunnel",
            causes=(settings.service.at("remote"),),
            advice="run `opencode service unset remote`",
        )


def _sharing_causes(settings: OpenCodeSettings) -> list[Place]:
    share, variable = settings.option(SHARE), settings.variable("OPENCODE_AUTO_SHARE")
    if share.value == "disabled":
        return []
    if is_on(variable.value):
        return variable.at()
    if share.layer is None:
        older_name = settings.option(AUTOSHARE)
        return older_name.at() if older_name.value else []
    return [] if share.value == "manual" else settings.blame(share)
