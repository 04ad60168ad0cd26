"""The part of a policy that applies to one repository."""

from collections.abc import Iterable
from typing import NamedTuple

from agent_enforce.policy.entries import fold_tags
from agent_enforce.policy.identity import Identity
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
    identity = Identity(world)
    given = Tagging(Selector(), fold_tags(extra_tags), Authority.IMPOSED)
    taggings = [each for each in (given, *policy.taggings) if identity.related_to(each.selector)]
    tags = {tag for tagging in taggings for tag in tagging.tags}
    rules, warnings = [], list(policy.warnings)
    if any(each.selector.remote for each in policy.taggings) and not identity.remotes:
        warnings.append("this repository has no remote, so it gets no tag that goes by remote")
    for rule in policy.rules:
        when = rule.when
        if not when.tags <= tags or (when.any_tags and not when.any_tags & tags):
            continue
        exempting = [e for e in taggings if e.tags & when.not_tags and identity.is_(e.selector)]
        if any(each is given or _may_lift(each, rule) for each in exempting):
            continue
        if exempting:
            own = ", ".join(sorted(tags & when.not_tags))
            warnings.append(
                f"{rule.id} is not waivable, so another policy's tag {own} does not lift it"
            )
        rules.append(rule)
    waivers = [waiver for waiver in policy.waivers if identity.is_(waiver.selector)]
    statements = tuple(each for each in policy.attestations if identity.is_(each.selector))
    return Mandate(rules, policy.tools, sorted(tags), waivers, policy.sources, warnings, statements)


def _may_lift(tagging: Tagging, rule: Rule) -> bool:
    """A tag that switches a rule off is a waiver, so it needs the authority for one."""
    overrules = tagging.authority is Authority.IMPOSED and rule.authority is not Authority.IMPOSED
    return rule.waivable or overrules or tagging.unit == rule.unit
