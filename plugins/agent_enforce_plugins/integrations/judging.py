"""`integrations`: the entries that would start, against the lists."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Integration, Listed, Settings, holds, limit, unknown
from agent_enforce_plugins.integrations.identity import identify
from agent_enforce_plugins.integrations.lists import Lists, catalogue
from agent_enforce_plugins.integrations.offences import described, failures


def check(settings: Settings, listed: list[Listed], lists: Lists) -> Iterator[Finding]:
    offences, active = dict[str, list[Integration]](), 0
    for entry in listed:
        if isinstance(entry, Finding):
            yield entry
            continue
        identity = identify(entry, settings.view.env)
        denial, what = lists.denial(identity), described(entry, identity)
        if denial:
            name = catalogue()[denial.add_on]["name"] if denial.add_on else denial.pattern
            fault = f"is denied ({name})"
        else:
            fault = "" if lists.allows(identity) else "is not on the allow list"
        if entry.off:
            yield from [limit(f"{what} {fault}, but off: {entry.off}")] * bool(fault)
            continue
        active += 1
        if fault:
            offences.setdefault(f"{what} {fault}", []).append(entry)
        elif lists.deny and identity.is_hidden:
            yield unknown(f"a variable decides what {what} is", "write its name or address out")
    yield from failures(offences)
    yield holds(f"what would start is permitted ({active} in all)")
    yield limit("what a permitted script or server starts in turn is not seen")
    yield limit("hooks and servers in the front matter of skills and subagents are not listed")
