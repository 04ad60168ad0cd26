"""What each agent of each line does when it is asked to read a path."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import dropwhile
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from agent_enforce.api import Coverage, DeniedPaths, Glob, GlobIndex, Layer, View
from agent_enforce_plugins.opencode.agent_files import AgentFile
from agent_enforce_plugins.opencode.rules import (
    EFFECTS,
    Rule,
    Ruleset,
    glob,
    in_order_of_authority,
    v1_rules,
    v2_rules,
)
from agent_enforce_plugins.opencode.settings import OpenCodeSettings

LINES = ("V1", "V2")
OUTSIDE = "external_directory"
_HOME = re.compile(r"^(~|\$HOME)(?=/|$)")
_V2_NAMES = {"bash": "shell", "task": "subagent"}
_DEFAULTS = [
    Rule("*", "*", "allow"),
    Rule("read", "*.env", "ask"),
    Rule("read", "*.env.*", "ask"),
    Rule("read", "*.env.example", "allow"),
]
# A fix tries many drafts, and most of them leave most gates as they were.
_COVERAGES = WeakKeyDictionary[View, dict[object, Coverage]]()


class _LastMatch:
    """Finds the last rule that matches a text, without trying each of them."""

    def __init__(self, rules: list[Rule], fold_case: bool) -> None:
        self._rules = rules
        self._globs = [rule.glob(fold_case) for rule in rules]
        self._index = GlobIndex(self._globs)

    def on(self, text: str) -> Rule | None:
        for position in reversed(self._index.candidates(text)):
            if self._globs[position].matches(text):
                return self._rules[position]
        return None


class Gate:
    """The rules that bind some agents on one line."""

    def __init__(self, view: View, line: str, ruleset: Ruleset, own: list[Rule]) -> None:
        self.view, self.line, self.policies = view, line, ruleset.policies
        self.agents: list[str] = []
        self.fold_case = view.platform == "windows"
        self.project = view.anchors.root if view.in_git else view.anchors.cwd
        self.base = view.anchors.cwd if line == "V2" else self.project if view.in_git else "/"
        """The folder that the path in a `read` request is relative to."""
        defaults = [*_DEFAULTS, Rule(OUTSIDE, "*", "ask")] if line == "V1" else _DEFAULTS
        self.all_rules = [*defaults, *ruleset.top, *own]
        self.rules = {action: self.rules_for(action) for action in ("read", "grep", OUTSIDE)}
        self._by_action: dict[str, _LastMatch] = {}

    def named(self, action: str) -> str:
        """Return the name that this line has for the action."""
        return _V2_NAMES.get(action, action) if self.line == "V2" else action

    def rules_for(self, action: str) -> list[Rule]:
        binding = {
            each
            for each in {rule.action for rule in self.all_rules}
            if glob(self.named(each), fold_case=self.fold_case).matches(action)
        }
        return [self.at_home(rule) for rule in self.all_rules if rule.action in binding]

    def at_home(self, rule: Rule) -> Rule:
        is_literal = self.line == "V2" and rule.action not in ("read", OUTSIDE)
        if is_literal or not _HOME.match(rule.pattern):
            return rule
        return rule._replace(pattern=_HOME.sub(lambda _: self.view.anchors.home, rule.pattern))

    @cached_property
    def _by_policy(self) -> _LastMatch:
        return _LastMatch(self.policies, self.fold_case)

    def rule_on(self, action: str, resource: str) -> Rule:
        policy = self._by_policy.on(f"{action}:{resource}")
        if policy and policy.effect == "deny":
            return policy
        if action not in self._by_action:
            rules = self.rules.get(action) or self.rules_for(action)
            self._by_action[action] = _LastMatch(rules, self.fold_case)
        return self._by_action[action].on(resource) or _DEFAULTS[0]

    def rules_on(self, path: str) -> Iterator[Rule]:
        """Yield the rule that decides each request which a read of this absolute path makes."""
        inside = path.startswith(self.project.rstrip("/") + "/")
        relative = posixpath.relpath(f"/{path}", f"/{self.base}")
        yield self.rule_on("read", relative if inside or self.line == "V1" else path)
        if not inside:
            yield self.rule_on(OUTSIDE, f"{posixpath.dirname(path)}/*")

    def blocks(self, path: str) -> bool:
        """Return whether a rule denies the read. An `ask` does not, since `--auto` approves it."""
        return any(rule.effect == "deny" for rule in self.rules_on(path))

    def coverage(self, paths: DeniedPaths) -> Coverage:
        deciding = (paths, self.line, self.base, self._rules_as_text)
        known = _COVERAGES.setdefault(self.view, {})
        if deciding not in known:
            known[deciding] = paths.coverage(self.view, self.blocks, self._holes)
        return known[deciding]

    @cached_property
    def _rules_as_text(self) -> str:
        lists = (self.rules["read"], self.rules[OUTSIDE], self.policies)
        return repr([[(rule.pattern, rule.effect) for rule in rules] for rules in lists])

    @cached_property
    def _holes(self) -> list[Glob]:
        return list(self._find_holes())

    def _find_holes(self) -> Iterator[Glob]:
        for rules in (self.rules["read"], self.rules[OUTSIDE], self.policies):
            later = dropwhile(lambda rule: rule.effect != "deny", rules)
            for pattern in dict.fromkeys(rule.pattern for rule in later if rule.effect != "deny"):
                if rules is self.policies:
                    pattern = pattern.split(":", 1)[-1]
                from_base = posixpath.normpath(posixpath.join(self.base, pattern))
                # After `../`, a `*` can stand for more steps up.
                for each in (re.sub(r"^(\.\./)+", "*", pattern), from_base):
                    yield glob(each, fold_case=self.fold_case)

    def loosest(self, action: str, argument: str | None = None) -> str:
        """Return the effect for this argument of a tool, or else the loosest for any argument."""
        action = self.named(action)
        any_argument = ["any text", *(rule.pattern for rule in self.rules_for(action))]
        rules = (self.rule_on(action, text) for text in ([argument] if argument else any_argument))
        return min(rules, key=strictness).effect

    def is_looser_than(self, other: "Gate") -> bool:
        """Return whether it allows more than `other`, judged on one example of each pattern."""
        return any(
            strictness(self.rule_on(action, text)) < strictness(other.rule_on(action, text))
            for action in self.rules
            for text in {
                r.pattern.replace("*", "x") for r in self.rules[action] + other.rules[action]
            }
        )


def strictness(rule: Rule) -> int:
    return EFFECTS.index(rule.effect)


class Permissions:
    """Both lines' gates, as the files are, or as they would be after `rewritten`."""

    def __init__(self, view: View, layers: dict[str, list[Layer]]) -> None:
        self.view, self.layers = view, layers
        files = [layer for layer in layers["V2"] if not isinstance(layer, AgentFile)]
        by_authority = in_order_of_authority(files)
        self.rulesets = {"V1": v1_rules(layers["V1"]), "V2": v2_rules(layers["V2"], by_authority)}
        self._loosest: dict[tuple[object, ...], str] = {}

    @classmethod
    def of(cls, settings: OpenCodeSettings) -> "Permissions":
        return settings.once(cls._as_written)

    @classmethod
    def _as_written(cls, settings: OpenCodeSettings) -> "Permissions":
        def counts(layer: Layer) -> bool:
            # V2 goes on with settings that stop V1, but it skips a faulty agent whole.
            return layer.active if isinstance(layer, AgentFile) else not layer.ignored

        lines = settings.lines.items()
        return cls(settings.view, {name: list(filter(counts, e.in_order)) for name, e in lines})

    def rewritten(self, contents: Mapping[Path, dict[str, Any]]) -> "Permissions":
        def current(layer: Layer) -> Layer:
            path = layer.document and layer.document.path
            return layer._replace(data=contents[path]) if path and path in contents else layer

        return Permissions(
            self.view, {line: list(map(current, layers)) for line, layers in self.layers.items()}
        )

    def gates(self, agents: Iterable[str] | None = None) -> list[Gate]:
        """Return one gate for each set of agents that the same rules bind."""
        return self._all_gates if agents is None else self._gates(agents)

    @cached_property
    def _all_gates(self) -> list[Gate]:
        return self._gates(None)

    @cached_property
    def gates_in_a_subfolder(self) -> list[Gate]:
        """Return those of V2, whose requests are relative to the folder that it starts in."""
        gates = [gate for gate in self._gates(None) if gate.line == "V2"]
        for gate in gates:
            gate.base = f"{self.view.anchors.root}/.any-subfolder"
        return gates

    def _gates(self, agents: Iterable[str] | None) -> list[Gate]:
        gates: dict[object, Gate] = {}
        for line, ruleset in self.rulesets.items():
            for name in ruleset.agents if agents is None else ruleset.agents.keys() & agents:
                gate = Gate(self.view, line, ruleset, ruleset.agents[name])
                binding = (line, *(rule[:3] for rules in gate.rules.values() for rule in rules))
                gates.setdefault(binding, gate).agents.append(name)
        return list(gates.values())

    def loosest(
        self, action: str, argument: str | None = None, lines: tuple[str, ...] = LINES
    ) -> str:
        """Return the loosest effect that any agent meets when it uses this tool."""
        question = (action, argument, *lines)
        if question not in self._loosest:
            gates = (gate for gate in self.of_each_agent if gate.line in lines)
            effects = (gate.loosest(action, argument) for gate in gates)
            self._loosest[question] = min(effects, key=EFFECTS.index, default="deny")
        return self._loosest[question]

    @cached_property
    def of_each_agent(self) -> list[Gate]:
        return [
            Gate(self.view, line, ruleset, own)
            for line, ruleset in self.rulesets.items()
            for own in ruleset.agents.values()
        ]

    def top_level(self) -> list[Gate]:
        """Return the gates that an agent with no rules of its own would meet."""
        return [Gate(self.view, line, ruleset, []) for line, ruleset in self.rulesets.items()]

    def policies_alone(self) -> list[Gate]:
        return [Gate(self.view, "V2", self.rulesets["V2"]._replace(top=[]), [])]

    def loosens(self, before: "Permissions") -> bool:
        return any(
            Gate(self.view, gate.line, ruleset, ruleset.agents.get(name, [])).is_looser_than(gate)
            for gate in before.gates()
            for ruleset in [self.rulesets[gate.line]]
            for name in gate.agents
        )
