"""The part of a policy that applies to one repository."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from agent_enforce.patterns.globs import flat_glob, path_glob
from agent_enforce.policy.entries import fold_tags
from agent_enforce.policy.model import (
    Attestation,
    Authority,
    Policy,
    Rule,
    Selector,
    Source,
    Tagging,
    Waiver,
)
from agent_enforce.world.world import World


class Mandate(NamedTuple):
    rules: list[Rule]
    tools: set[str]
    tags: list[str]
    waivers: list[Waiver]
    sources: list[Source]
    warnings: list[str]
    attestations: tuple[Attestation, ...] = ()


def mandate_for(policy: Policy, world: World, extra_tags: Iterable[str] = ()) -> Mandate:
    identity = _Identity(world)
    given = Tagging(Selector(), fold_tags(extra_tags), Authority.IMPOSED)
    taggings = [each for each in (given, *policy.taggings) if identity.fits(each.selector)]
    tags = {tag for tagging in taggings for tag in tagging.tags}
    rules, warnings = [], list(policy.warnings)
    for rule in policy.rules:
        when = rule.when
        if not when.tags <= tags or (when.any_tags and not when.any_tags & tags):
            continue
        # A tag that switches a rule off is a waiver, so it needs the authority for one.
        exempting = [each for each in taggings if each.tags & when.not_tags]
        if any(rule.waivable or each.authority <= rule.authority for each in exempting):
            continue
        if exempting:
            own = ", ".join(sorted(tags & when.not_tags))
            warnings.append(
                f"{rule.id} is not waivable, so this repository's own tag {own} does not lift it"
            )
        rules.append(rule)
    waivers = [waiver for waiver in policy.waivers if identity.fits(waiver.selector)]
    statements = tuple(each for each in policy.attestations if identity.fits(each.selector))
    return Mandate(rules, policy.tools, sorted(tags), waivers, policy.sources, warnings, statements)


def canonical_remote(url: str) -> str:
    """`host/owner/name`, however the URL is spelled, and without its login."""
    url = url.strip().lower()
    if found := re.fullmatch(r"[a-z+]+://(?:[^/]*@)?([^/]*?)(?::\d*)?(/.*)?", url):
        url = found[1] + (found[2] or "")
    elif found := re.fullmatch(r"(?:[^/]*@)?([^/:]{2,}):/?(.*)", url):
        url = f"{found[1]}/{found[2]}"
    # Some forges take SSH on another host, or under another path, than HTTPS.
    url = re.sub(r"^(?:ssh|altssh|www)\.(?=[^/]+\.)", "", re.sub("/+", "/", url))
    url = re.sub(r"^dev\.azure\.com/v3/", "dev.azure.com/", url).replace("/_git/", "/")
    return url.rstrip("/").removesuffix(".git").rstrip("/")


class _Identity:
    def __init__(self, world: World) -> None:
        self._world = world

    @cached_property
    def _remotes(self) -> list[str]:
        return [canonical_remote(url) for url in self._world.repository.remotes()]

    def fits(self, selector: Selector) -> bool:
        return (selector.remote is None or self._has_remote(selector.remote)) and (
            selector.path is None or self._lies_in(selector.path)
        )

    def _has_remote(self, pattern: str) -> bool:
        return any(map(flat_glob(canonical_remote(pattern)).matches, self._remotes))

    def _lies_in(self, pattern: str) -> bool:
        world, pattern = self._world, pattern.replace("\\", "/").rstrip("/")
        fixed = (
            re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
            if re.search(r"[*?\[]", pattern)
            else pattern
        )
        rest = pattern[len(fixed) :].lstrip("/")
        fold_case = world.platform != "linux"
        if re.match(r"~(/|$)|/|[A-Za-z]:", pattern):
            # The repository's path is the real one, so follow links in the pattern's folder too.
            folder = world.files.resolve(world.home / re.sub("^~/?", "", fixed or "/"))
            glob = path_glob(rest or "**", fold_case=fold_case).under(folder.as_posix())
        else:
            glob = path_glob(f"**/{pattern}", fold_case=fold_case)
        roots = (world.repository.root, world.repository.main_root)
        return any(glob.covers(f"{root.as_posix()}/.git") for root in roots)
