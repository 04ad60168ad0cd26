"""What holds for every check: it is judged on each line, and rests on no unseen settings."""

from collections.abc import Iterator

from agent_enforce.api import Check, Finding, distinct, unknown
from agent_enforce_plugins._common.integrations.reading import table
from agent_enforce_plugins.opencode.logins import logins_of_v1
from agent_enforce_plugins.opencode.settings import OpenCodeSettings, with_schema


def on_both_lines(check: Check) -> Check:
    """Wrap a check so that V1 and V2 are each judged where their files or their order differ."""

    def judged(settings: OpenCodeSettings, want: object) -> Iterator[Finding]:
        lines = [settings.on(line) for line in settings.lines]
        v1, v2 = ([each for each in line.layers if each.data and each.active] for line in lines)
        to_judge = [settings] if v1 == v2 else lines
        findings = distinct(finding for each in to_judge for finding in check(each, want))
        for finding in findings:
            fix = finding.fix and finding.fix._replace(edits=with_schema(finding.fix.edits))
            yield finding._replace(fix=fix)
        if findings:
            yield from _broken_variables(settings)
            yield from _remote_settings(settings)

    return judged


def _broken_variables(settings: OpenCodeSettings) -> Iterator[Finding]:
    for layer in settings.layers:
        if layer.rejection and layer.rejection.fatal and not layer.document:
            message = f"${layer.name} stops V1 from starting: {layer.rejection.reason}"
            yield unknown(message, code="invalid-variable", subject=layer.name)


def _remote_settings(settings: OpenCodeSettings) -> Iterator[Finding]:
    if any(table(each).get("type") == "wellknown" for each in logins_of_v1(settings.view).values()):
        yield unknown(
            "one of its logins fetches further settings from an organisation's server",
            "check them with `opencode debug config`, and add an exception for this rule",
            code="remote-settings",
        )
