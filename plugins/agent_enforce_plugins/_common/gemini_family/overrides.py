"""What takes the effect of a key away in both tools."""

from collections.abc import Iterable, Iterator

from agent_enforce.api import Finding, Integration, Key, Setting, dotted, unknown


def voided(own: Setting, why: str, advice: str) -> Finding:
    name = dotted(own.key)
    message = f"{name} does not have its effect: {why}"
    return unknown(message, advice, places=own.at(), code="voided", subject=name)


def stopped_hooks(listed: Iterable[Integration | Finding], key: Key) -> Iterator[Finding]:
    """Yield an `unknown` for the first hook that is written at this key and does not run."""
    for hook in listed:
        if not (isinstance(hook, Integration) and hook.off and hook.layer.active):
            continue
        if not hook.plugin and hook.key[: len(key)] == key:
            own = Setting(key, hook.layer.get(*key), hook.layer)
            yield voided(own, f"a hook there does not run, since {hook.off}", "switch it on")
            return
