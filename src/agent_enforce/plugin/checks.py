"""Puts together all the checks that judge one control on one tool."""

from collections.abc import Iterable, Iterator
from typing import Any

from agent_enforce.plugin.findings import Finding, Status, unknown
from agent_enforce.plugin.model import Control, Tool
from agent_enforce.plugin.settings import Settings
from agent_enforce.plugin.support import Check
from agent_enforce.plugin.unmodelled import unmodelled_inputs
from agent_enforce.settings.catalogue import ANY_CONTROL, load_catalogue


def whole_check(tool: Tool, control: Control, controls: Iterable[Control]) -> Check | None:
    """Return the check, or None if the tool has declared that the control does not concern it.

    The check yields nothing only where a control that judges any tool is not about this one.
    """
    support = tool.support(control.id)
    if support and not support.concerns:
        return None
    particular = (support and support.check) or control.checks.get(tool.id)
    main = particular or control.checks.get("*")
    added = list(control.further_checks)
    for each in controls:
        make = each.adds_to.get(control.id)
        if make and (check := make(tool)):
            if main is None and each is control:
                main = particular = check
            else:
                added.append(check)

    def whole(settings: Settings, want: Any) -> list[Finding]:
        findings = list(main(settings, want)) if main else []
        if main and not particular and not findings:
            return []
        if not any(each.status for each in findings):
            findings.append(undeclared(control.id))
        for check in added:
            findings += check(settings, want)
        return [*findings, *_unmodelled(tool, control, settings, want)]

    if control.about_settings:
        return tool.wrap_check(whole)
    return _with_doubts(tool, whole) if control.undone_by_settings else whole


def _with_doubts(tool: Tool, check: Check) -> Check:
    """Return the check, with the failures and `unknown`s that the tool's wrapper adds to it."""

    def checked(settings: Settings, want: Any) -> list[Finding]:
        own = list(check(settings, want))

        def without_repeating(other: Settings, want: Any) -> Iterable[Finding]:
            return own if other is settings else check(other, want)

        known = {each.identity for each in own}
        wrapped = tool.wrap_check(without_repeating)(settings, want)
        unmet = [each for each in wrapped if each.status in (Status.FAIL, Status.UNKNOWN)]
        return own + [each for each in unmet if each.identity not in known]

    return checked


def undeclared(what: str) -> Finding:
    """Return an `unknown` for something that a rule needs and the plugin does not declare."""
    return unknown(
        f"its plugin says nothing of {what}",
        "ask the plugin's maker to declare it, or limit the rule with `tools`",
        code="undeclared",
        subject=what,
    )


def _unmodelled(tool: Tool, control: Control, settings: Settings, want: Any) -> Iterator[Finding]:
    if tool.catalogue:
        names = [control.id, *control.aspects(want)]
        if control.about_settings or control.undone_by_settings:
            names.append(ANY_CONTROL)
        yield from unmodelled_inputs(load_catalogue(tool.catalogue), settings, names)
