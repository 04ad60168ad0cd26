"""`setting`: any key of any tool, for what no other control covers."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_enforce.api import (
    MISSING,
    Control,
    Edit,
    Finding,
    Fix,
    Role,
    Setting,
    Settings,
    dotted,
    fails,
    holds,
    limit,
    same,
    unsupported,
)

_TESTS = {
    "equals": {},
    "one-of": {"type": "array", "minItems": 1},
    "contains": {},
    "absent": {"const": True, "x-expected": "true"},
    "max": {"type": "number"},
    "schema": {"type": "object"},
}


class Demand(NamedTuple):
    tool: str
    key: tuple[str, ...]
    test: str
    operand: Any
    unsafe: bool

    def __str__(self) -> str:
        words = {"equals": "be", "one-of": "be one of", "contains": "contain", "max": "be at most"}
        if self.test in words:
            return f"{words[self.test]} {json.dumps(self.operand)}"
        return "be absent" if self.test == "absent" else "fit the rule's schema"

    def met_by(self, value: Any) -> bool:
        if self.test == "absent" or value is MISSING:
            return self.test == "absent" and value is MISSING
        if self.test == "contains":
            return isinstance(value, list) and not self.lacking_in(value)
        if self.test == "max":
            return type(value) in (int, float) and value <= self.operand
        if self.test == "schema":
            return _fits(value, self.operand)
        return any(same(value, choice) for choice in self.choices)

    @property
    def choices(self) -> list[Any]:
        return self.operand if self.test == "one-of" else [self.operand]

    def lacking_in(self, items: list[Any]) -> list[Any]:
        wanted = self.operand if isinstance(self.operand, list) else [self.operand]
        return [each for each in wanted if not any(same(each, item) for item in items)]


def _parse(value: dict[str, Any]) -> Demand:
    tests = [name for name in _TESTS if name in value]
    if len(tests) != 1:
        raise ValueError(f"setting needs exactly one of {', '.join(_TESTS)}")
    if tests == ["schema"]:
        _require_usable(value["schema"])
    key = value["key"].split(".") if isinstance(value["key"], str) else value["key"]
    return Demand(value["tool"], tuple(key), tests[0], value[tests[0]], value.get("unsafe", False))


def _require_usable(schema: dict[str, Any]) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"schema is not a JSON Schema: {error.message}") from None


def _fits(value: Any, schema: dict[str, Any]) -> bool:
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        # An empty registry, or an unknown $ref would be fetched over the network.
        return Draft202012Validator(schema, registry=Registry()).is_valid(value)
    except (Unresolvable, RecursionError):
        return False


def _check(settings: Settings, demand: Demand) -> Iterator[Finding]:
    if settings.view.tool_id != demand.tool:
        return
    setting = settings.get(*demand.key, default=MISSING)
    state = f"{dotted(demand.key)} is not set" if setting.value is MISSING else str(setting)
    if demand.met_by(setting.value):
        yield holds(state, setting.at())
        return
    unsafe = demand.unsafe or demand.test == "absent"
    # No fix grants trust, and every tool's keys for it hold that word.
    about_trust = re.search(r"(?i)(?<!un)trust", json.dumps([demand.key, demand.operand]))
    edits = [] if about_trust else _edits(settings, setting, demand)
    fix = Fix(f"make {dotted(demand.key)} {demand}", edits, unsafe)
    yield fails(f"{state}, and must {demand}", settings.blame(setting), fix)


def _edits(settings: Settings, setting: Setting, demand: Demand) -> list[Edit]:
    key = demand.key
    if demand.test == "absent":
        holders = [say.layer for say in settings.says(*key) if say.layer]
        removable = all(map(settings.view.may_write, holders))
        return [layer.remove(key) for layer in holders] if removable else []
    if demand.test != "contains":
        return [] if demand.test == "schema" else settings.assign(setting, demand.choices[0])
    present = setting.value if isinstance(setting.value, list) else []
    target = settings.target(
        setting.layer, among=(each for each in settings.layers if each.takes(key))
    )
    if target is None:
        return []
    # Where a higher list replaces a lower one, a new list must bring the old items along.
    replaces = target.get(*key) is None and settings.merge([0], [1], key) == [1]
    return target.append(key, *(present if replaces else ()), *demand.lacking_in(present))


def _lock(settings: Settings, demand: Demand) -> Iterator[Edit | Finding]:
    if settings.view.tool_id != demand.tool:
        return
    managed = [
        each for each in settings.layers if each.role is Role.MANAGED and each.takes(demand.key)
    ]
    wanted = demand.choices[0]
    # A list or table from a user's file would be merged into ours.
    theirs = {"": 0} if isinstance(wanted, dict) else [None]
    joins = demand.test != "contains" and settings.merge(theirs, wanted, demand.key) != wanted
    if not managed or joins or demand.test in ("absent", "schema"):
        yield limit(f"no managed file can make {dotted(demand.key)} {demand}")
        return
    top = managed[-1]
    if demand.test == "contains":
        yield from top.append(demand.key, *demand.lacking_in(top.get(*demand.key, default=[])))
    elif not demand.met_by(top.get(*demand.key, default=MISSING)):
        yield top.set(demand.key, demand.choices[0])
    if any(each.role is not Role.MANAGED for each in settings.layers[settings.rank(top) :]):
        yield unsupported(f"{dotted(demand.key)} is only a default here", "check it on each laptop")


SETTING = Control(
    "setting",
    {
        "description": "Any effective key of one tool, against exactly one test.",
        "type": "object",
        "required": ["tool", "key"],
        "additionalProperties": False,
        "properties": {
            "tool": {"$ref": "#/$defs/tool"},
            "key": {
                "type": ["string", "array"],
                "minLength": 1,
                "minItems": 1,
                "items": {"type": "string"},
                "x-expected": "a dotted key, or a list of its parts",
            },
            "unsafe": {"description": "Its fix waits for --unsafe-fixes.", "type": "boolean"},
            **_TESTS,
        },
    },
    _parse,
    checks={"*": _check},
    locks={"*": _lock},
    dictates=True,
)
