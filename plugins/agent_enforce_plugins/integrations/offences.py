"""From entries that must not start to findings, with the fix that switches them off."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Fix, Integration, fails
from agent_enforce_plugins._common.wiring import unquoted
from agent_enforce_plugins.integrations.identity import Identity, identify


def described(entry: Integration, identity: Identity) -> str:
    """The same words for all of one program's hooks in a file, so that they make one finding."""
    runs = ", ".join(dict.fromkeys(map(str, identity.actions)))
    where = entry.layer.document.shown if entry.layer.document else f"${entry.layer.name}"
    if entry.kind == "plugin":
        return f"the plugin {entry.plugin or f'{runs} in {where}'}"
    what = f"the hook {runs}" if entry.kind == "hook" else f"the MCP server {entry.label} ({runs})"
    return f"{what} of the plugin {entry.plugin}" if entry.plugin else f"{what} in {where}"


def failures(offences: dict[str, list[Integration]]) -> Iterator[Finding]:
    plugins = {e.plugin for entries in offences.values() for e in entries if e.kind == "plugin"}
    for message, entries in offences.items():
        first = entries[0]
        if first.kind != "plugin" and first.plugin and first.plugin in plugins:
            continue  # it goes with its plugin
        places = [unquoted(each.layer.at(*each.key)) for each in entries[:3]]
        if any(map(_does_more, entries)):
            yield fails(
                message, places, advice="take it out of the hook, which runs more than that"
            )
            continue
        # Last first, since a removal moves the later items of a list.
        every = (edit for each in reversed(entries) for edit in each.switch_off)
        edits = {(each.document.path, repr(each.change)): each for each in every}
        removes = any(each.change.action == "remove" for each in edits.values())
        fix = Fix("remove it" if removes else "switch it off", list(edits.values()), unsafe=True)
        advice = "remove it there, or have whoever manages that file do so"
        yield fails(message, places, fix, None if edits else advice)


def _does_more(entry: Integration) -> bool:
    """To remove `./guard.sh && capture` whole would remove the guard."""
    programs = {str(action) for action in identify(entry, {}).actions}
    return entry.kind == "hook" and not entry.plugin and len(programs) > 1
