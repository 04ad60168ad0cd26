"""What leaves a session through its hooks and memory add-ons."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Integration, Settings, Transmission, fails, unknown
from agent_enforce_plugins._common.wiring import is_loopback, uploads
from agent_enforce_plugins.integrations.add_ons import AddOnEntry, in_doubt, wired
from agent_enforce_plugins.integrations.claude_mem import ClaudeMem
from agent_enforce_plugins.integrations.identity import identify
from agent_enforce_plugins.integrations.listing import broken_files, what_runs
from agent_enforce_plugins.integrations.lists import catalogue
from agent_enforce_plugins.integrations.violations import EntryViolation, described, remedies


def sent_by_integrations(settings: Settings) -> Iterator[Transmission | Finding]:
    hosted = list[EntryViolation]()
    doubts = [*broken_files(settings, "://"), *in_doubt(settings)]
    for each in wired(settings):
        hosted += map(each.violation, _deeds(settings, each))
        doubts += _other_traffic(settings, each)
    # An add-on's own hook is named once, as the add-on's.
    named = [each.entry for each in hosted]
    hooks = [each for each in _posting_hooks(settings) if each.entry not in named]
    for code, violations in (("hook-posts", hooks), ("hosted-add-on", hosted)):
        for violation, remedy in remedies(settings, violations):
            yield Transmission(
                code=code,
                description=violation.message,
                causes=remedy.places,
                switch_off=remedy.fix,
                advice=remedy.advice,
                subject=violation.subject,
            )
    yield from doubts


def _posting_hooks(settings: Settings) -> Iterator[EntryViolation]:
    """Yield a violation for each hook that posts or uploads data.

    An address on this machine counts too, since nothing shows what listens there.
    """
    for entry in what_runs(settings):
        if isinstance(entry, Integration) and entry.kind == "hook" and not entry.off:
            identity = identify(entry, settings)
            what = described(entry, identity)
            if identity.is_fed and any(action.host is not None for action in identity.actions):
                yield EntryViolation(entry, f"{what} posts what happens in a session", subject=what)
            elif uploads(identity.text):
                yield EntryViolation(entry, f"{what} uploads data", subject=what)


def _deeds(settings: Settings, add_on: AddOnEntry) -> Iterator[str]:
    """Yield how the add-on takes content off this machine, if it does."""
    if add_on.id == "claude-mem" and add_on.captures:
        if receivers := list(ClaudeMem(settings).receivers()):
            yield f"hands {' and '.join(receivers)} what it captures"
    elif catalogue()[add_on.id].get("hosted") == "always" and not _is_self_hosted(add_on):
        yield "is a hosted service, and gets content"


def _is_self_hosted(add_on: AddOnEntry) -> bool:
    hosts = add_on.identity.mentions["host"]
    return bool(hosts) and all(map(is_loopback, hosts))


def _other_traffic(settings: Settings, add_on: AddOnEntry) -> Iterator[Finding]:
    name, id, view = add_on.name, add_on.id, settings.view
    places = [add_on.entry.layer.at(*add_on.entry.key).unquoted()]
    unseen = id == "claude-mem" and view.scope == "repo"
    if unseen or catalogue()[id].get("hosted") == "in part":
        message = f"{name} is wired in, and no file here shows whether it uses a cloud"
        advice = "check its own settings, or deny it with `integrations`"
        yield unknown(message, advice, places=places, code="add-on-cloud", subject=id)
    elif id == "claude-mem" and ClaudeMem(settings).sends_statistics():
        message, advice = f"{name} sends usage statistics", "set CLAUDE_MEM_TELEMETRY=0"
        yield fails(message, places, advice=advice, code="add-on-statistics", subject=id)
