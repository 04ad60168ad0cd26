"""Exceptions: which results they waive, and when they need attention."""

from datetime import date

from agent_enforce.judge.results import Result, WaiverState
from agent_enforce.policy.model import Waiver

NOTICE_DAYS = 14


def _covers(waiver: Waiver, result: Result) -> bool:
    return waiver.rule == result.rule.id and waiver.tool in (None, result.tool.id)


def apply_waivers(
    results: list[Result], waivers: list[Waiver], today: date, strict: bool
) -> list[Result]:
    def applied(result: Result) -> Result:
        covering = [waiver for waiver in waivers if _covers(waiver, result)]
        if not covering or not result.falls_short(strict):
            return result
        longest = max(covering, key=lambda waiver: waiver.expires)
        return result._replace(waiver=longest, waived=today <= longest.expires)

    return [applied(result) for result in results]


def waiver_state(waiver: Waiver, results: list[Result], today: date) -> WaiverState | None:
    """None if its rule was not judged here, so that this run cannot tell whether it is needed."""
    if not any(_covers(waiver, result) for result in results):
        return None
    if not any(result.waiver is waiver for result in results):
        return "unused"
    days_left = (waiver.expires - today).days
    return "expired" if days_left < 0 else "expiring" if days_left <= NOTICE_DAYS else "active"


def lapse_warning(waiver: Waiver, state: WaiverState, today: date) -> str | None:
    days_left = (waiver.expires - today).days
    when = {0: "today", 1: "tomorrow"}.get(days_left, f"in {days_left} days")
    news = {
        "expiring": f"expires {when}, on {waiver.expires}",
        "expired": f"expired on {waiver.expires}",
        "unused": "is unused here: nothing fails that needs it",
    }.get(state)
    return news and f"the exception to {waiver.rule} ({waiver.origin}, owner {waiver.owner}) {news}"
