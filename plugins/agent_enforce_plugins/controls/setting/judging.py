"""Judging and fixing a `setting` rule."""

import json
import re
from collections.abc import Iterable, Iterator
from copy import copy

from agent_enforce.api import (
    MISSING,
    Edit,
    Finding,
    Fix,
    Key,
    Layer,
    Role,
    Route,
    Setting,
    Settings,
    Status,
    dotted,
    fails,
    holds,
    limit,
    lookup,
    unknown,
)
from agent_enforce_plugins.controls.setting.demand import Demand
from agent_enforce_plugins.controls.setting.keys import (
    KeyFacts,
    facts_about,
    matching_keys,
    no_such_key,
)

_OF_THE_REPOSITORY = (Role.SHARED, Role.LOCAL)


def check(settings: Settings, demand: Demand) -> Iterator[Finding]:
    tool = settings.view.tool
    if tool.id != demand.tool:
        return
    demand = demand._replace(key=settings.address(demand.key))
    keys = matching_keys(settings, demand.key)
    findings = [each for key in keys for each in _judge_key(settings, key, demand)]
    findings = findings or [holds(f"nothing matches {dotted(demand.key)}", code="no-match")]
    mistake = no_such_key(tool, demand.key)
    if mistake is None:
        yield from findings
    elif failures := [each for each in findings if each.status is Status.FAIL]:
        message = f"{failures[0].message}, but {mistake.message}"
        yield mistake._replace(status=Status.FAIL, message=message, places=failures[0].places)
    else:
        yield mistake


def _judge_key(settings: Settings, key: Key, demand: Demand) -> Iterator[Finding]:
    names = tuple(map(str, key))
    if names != key:
        yield _judge_list_item(settings, key, demand)
        return
    facts = facts_about(settings.view.tool, names)
    if demand.test == "absent":
        yield _judge_absence(settings, facts, demand)
        return
    refusing = [e for e in settings.layers if not facts.option.is_honoured_by(e.name)]
    why = "the tool does not take this key from this file"
    findings = list(_judge_value(settings, facts, demand, refusing, why))
    if facts.needs_trust and findings[0].status is Status.PASS:
        refusing += [each for each in settings.layers if each.role in _OF_THE_REPOSITORY]
        why = "the folder is not trusted"
        untrusted = next(_judge_value(settings, facts, demand, refusing, why))
        if untrusted.status is Status.FAIL and settings.trusts_folder():
            message = f"until the folder is trusted, {untrusted.message}"
            findings.append(limit(message, route=Route.TRUST, code="needs-trust"))
        elif untrusted.status is Status.FAIL:
            findings = [untrusted._replace(advice="start the agent here, and trust the folder")]
    yield from findings
    yield from _overriding(settings, facts)


def _judge_value(
    settings: Settings, facts: KeyFacts, demand: Demand, refusing: list[Layer], why: str
) -> Iterator[Finding]:
    """Yield the verdict, and then any limit, with the key taken out of the `refusing` layers."""
    option, name = facts.option, dotted(facts.option.key)
    heeded = _without(settings, refusing, option.keys)
    setting = heeded.option(option)
    state = f"{name} is not set" if setting.value is MISSING else str(setting)
    if setting.key not in option.keys:
        state = f"{option.variable} decides {name}"
    elif setting.layer is None and setting.value is not MISSING:
        state += " by default"
    if demand.met_by(setting.value) or (demand.if_set and setting.layer is None):
        yield holds(state, setting.at(), code="met", subject=name)
        if setting.layer is None:
            message = f"no file sets {name}, so a person can change it"
            yield limit(message, route=Route.DEFAULT, code="only-by-default", subject=name)
        return
    places = heeded.blame(setting)
    for layer in refusing:
        if layer.document and lookup(layer.document.data, option.key) is not MISSING:
            places.append(layer.at(*option.key, note=f"written, not in effect: {why}"))
    fix = _fix(demand, name, _edits(heeded, facts, setting, demand))
    if demand.test == "contains" and facts.exclusive and setting.layer is None:
        fix = fix.made_unsafe(f"once there is a list in {name}, all that it leaves out is barred")
    if demand.test in ("equals", "one-of") and _drops_entries(setting.value, demand.choices[0]):
        fix = fix.made_unsafe(f"what else {name} holds now no longer counts")
    advice = None
    if option.layers and not fix.edits:
        advice = f"set it where the tool takes it from: the {' or '.join(option.layers)} settings"
    elif option.layers is not None and not fix.edits:
        advice = "the tool takes this key from no settings file; change the rule"
    elif demand.test == "schema" and not places:
        advice = "choose a value that fits, and set it by hand"
    yield fails(f"{state}, and must {demand}", places, fix, advice, code="unmet", subject=name)


def _drops_entries(old: object, new: object) -> bool:
    """Return whether a list or a table would lose something, such as a rule that denies."""
    if isinstance(old, dict):
        kept = new if isinstance(new, dict) else {}
        return any(name not in kept or _drops_entries(old[name], kept[name]) for name in old)
    items = new if isinstance(new, list) else []
    return isinstance(old, list) and any(each not in items for each in old)


def _judge_absence(settings: Settings, facts: KeyFacts, demand: Demand) -> Finding:
    """Return the verdict on a key that must be absent.

    A key that is written counts even where the tool would not take it yet.
    """
    name = dotted(facts.option.key)
    present = [settings.get(*key, default=MISSING) for key in facts.option.keys]
    setting = next((each for each in present if each.value is not MISSING), None)
    if setting is None:
        return holds(f"{name} is not set", code="met", subject=name)
    holders = [entry.layer for entry in settings.per_layer(*map(str, setting.key)) if entry.layer]
    removable = all(map(settings.view.may_write, holders))
    edits = [layer.remove(setting.key) for layer in holders] if removable else []
    message, fix = f"{setting}, and must {demand}", _fix(demand, name, edits)
    return fails(message, settings.blame(setting), fix, code="unmet", subject=dotted(setting.key))


def _judge_list_item(settings: Settings, key: Key, demand: Demand) -> Finding:
    """Return the verdict on one item of a list.

    There is no fix, since the index counts in the merged list and not in any one file.
    """
    the_list = key[: next(depth for depth, part in enumerate(key) if isinstance(part, int))]
    places = settings.get(*map(str, the_list)).at()
    item = Setting(key, lookup(settings.merged, key), None)
    state = f"{dotted(key)} is not set" if item.value is MISSING else str(item)
    if demand.met_by(item.value):
        return holds(state, places, code="met", subject=dotted(key))
    message, advice = f"{state}, and must {demand}", "change that item of the list by hand"
    return fails(message, places, None, advice, code="unmet", subject=dotted(key))


def _overriding(settings: Settings, facts: KeyFacts) -> Iterator[Finding]:
    """Yield an `unknown` for all that the catalogue or the tool names as able to void the key."""
    name = dotted(facts.option.key)
    for other in facts.overridden_by:
        if other.startswith("$"):
            yield from _if_set(settings.variable(other[1:]), other, name)
        else:
            yield from _if_set(settings.get(*other.split(".")), other, name)
    overrides = settings.view.tool.overrides
    for each in overrides(settings, facts.option.key) if overrides else ():
        if isinstance(each, Finding):
            yield each
        else:
            document = each.layer and each.layer.document
            other = dotted(each.key) + (f" in {document.shown}" if document else "")
            yield from _if_set(each, other, name)


def _if_set(rival: Setting, other: str, name: str) -> Iterator[Finding]:
    if rival.value not in (None, False, "", [], {}):
        yield unknown(
            f"{other} is set, which can override {name}",
            f"remove {other}, or write the rule about it",
            places=rival.at(),
            code="overridden",
            subject=f"{name} by {other}",
        )


def _without(settings: Settings, refusing: list[Layer], keys: Iterable[Key]) -> Settings:
    if not refusing:
        return settings
    heeded = copy(settings)
    vars(heeded).pop("merged", None)
    heeded.layers = [
        layer.without(*keys) if any(layer is each for each in refusing) else layer
        for layer in settings.layers
    ]
    return heeded


def _fix(demand: Demand, name: str, edits: list[Edit]) -> Fix:
    # No fix grants trust, and every tool's keys for it hold that word.
    about_trust = re.search(r"(?i)(?<!un)trust", json.dumps([demand.key, demand.operand]))
    unsafe = demand.unsafe or demand.forbids
    return Fix(f"make {name} {demand}", [] if about_trust else edits, unsafe)


def _edits(settings: Settings, facts: KeyFacts, setting: Setting, demand: Demand) -> list[Edit]:
    if demand.test == "schema":
        return []
    if demand.test == "not-equals" and isinstance(demand.operand, bool):
        return settings.assign_option(facts.option, not demand.operand)
    if demand.forbids:
        return list(_removals(settings, setting, demand))
    if demand.test != "contains":
        return settings.assign_option(facts.option, demand.choices[0])
    key = facts.option.key
    present = setting.value if isinstance(setting.value, list) else []
    if isinstance(setting.value, str):  # some keys take one item without the brackets
        present = [setting.value]
    target = settings.target(setting.layer, among=(e for e in settings.layers if e.takes(key)))
    if target is None:
        return []
    if isinstance(setting.value, str):
        return [target.set(key, present + demand.lacking_in(present))]
    # Where a higher list replaces a lower one, a new list must bring the old items along.
    replaces = settings.merge([0], [1], key) == [1] or setting.layer is None
    carried = present if replaces and target.get(*key) is None else []
    return target.append(key, *carried, *demand.lacking_in(present))


def _removals(settings: Settings, setting: Setting, demand: Demand) -> Iterator[Edit]:
    """Yield the edits that take what is forbidden out of each file that a fix may write."""
    for key, value, layer in settings.per_layer(*map(str, setting.key)):
        if layer is None or demand.met_by(value) or not settings.view.may_write(layer):
            continue
        names_items = demand.test == "not-contains" or not isinstance(demand.operand, list)
        if demand.test != "absent" and names_items and isinstance(value, list):
            # Last first, since a removal moves the later items.
            found = [index for index, item in enumerate(value) if demand.names(item)]
            yield from (layer.remove((*key, index)) for index in reversed(found))
        elif demand.test == "not-contains" and isinstance(value, dict):
            yield from (layer.remove((*key, name)) for name in value if demand.names(name))
        else:
            yield layer.remove(key)
