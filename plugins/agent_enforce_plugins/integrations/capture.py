"""What `integrations` adds to `memory: off`: an add-on that captures by itself is memory too."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Listed, Settings


def check(settings: Settings, listed: list[Listed], want: object) -> Iterator[Finding]:
    """Most repositories list nothing, and are spared the catalogue."""
    if any(each.places if isinstance(each, Finding) else not each.off for each in listed):
        from agent_enforce_plugins.integrations.add_ons import capturing

        yield from capturing(settings, listed)
