"""Whether Gemini CLI's policy engine refuses a call, and how to add a rule that does."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from agent_enforce.api import Edit, Finding, Fix, GlobIndex, Layer, Place, Role, unsupported
from agent_enforce_plugins._common.gemini_family.layers import extend
from agent_enforce_plugins._common.gemini_family.options import EXCLUDED_TOOLS
from agent_enforce_plugins.gemini_cli import options
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings
from agent_enforce_plugins.gemini_cli.policy_files import (
    OWN_FILE,
    USER_TIER,
    policy_file,
    policy_files,
    system_folder,
    user_sources,
)

_IN_REPOSITORY = f".gemini/policies/{OWN_FILE}"
_USER_FOLDER = "~/.gemini/policies"
_FROM_SETTINGS = [
    (EXCLUDED_TOOLS, "deny", 400),
    (options.CONFIRMED_TOOLS, "ask_user", 350),
    (options.ALLOWED_TOOLS, "allow", 300),
    (options.CORE_TOOLS, "allow", 250),
]
_OLD_NAMES = {"search_file_content": "grep_search"}
_CONDITIONS = ("modes", "mcpName", "subagent", "toolAnnotations", "commandPrefix", "commandRegex")


class Rule(NamedTuple):
    rank: tuple[int, int]
    """Its tier and priority. The highest wins, and a denial has no precedence of its own."""
    fields: dict[str, Any]
    place: Place

    def names(self, tool: str) -> bool:
        written = self.fields["toolName"]
        names = [written] if isinstance(written, str) else written
        return any(_OLD_NAMES.get(name, name) in ("*", tool) for name in names)

    def matches(self, arguments: str) -> bool | None:
        """Return whether the rule matches a call's arguments.

        Return None if that depends on the session, or on a pattern that is not safe to run.
        """
        pattern = _compiled(self.fields.get("argsPattern", ""))
        if pattern and not pattern.search(arguments):
            return False
        conditional = any(map(self.fields.get, _CONDITIONS)) or "interactive" in self.fields
        return True if pattern and not conditional else None


class Engine:
    def __init__(self, settings: GeminiSettings, *, headless: bool = False) -> None:
        rules = _for_headless_runs(_rules(settings)) if headless else _rules(settings)
        self._rules = sorted(rules, key=lambda rule: rule.rank, reverse=True)
        patterns = (_compiled(rule.fields.get("argsPattern", "")) for rule in self._rules)
        self._index = GlobIndex.of_expressions(each.pattern if each else "" for each in patterns)

    def decides(self, tool: str, **arguments: object) -> Rule | None:
        """Return the first rule that surely refuses this call, or that may let it through."""
        pairs = (f"\0{json.dumps(n)}:{json.dumps(v)}\0" for n, v in sorted(arguments.items()))
        text = "{" + ",".join(pairs) + "}"
        for rule in map(self._rules.__getitem__, self._index.candidates(text)):
            if rule.names(tool) and "mcpName" not in rule.fields:
                matches = rule.matches(text)
                if matches or (matches is None and rule.fields["decision"] != "deny"):
                    return rule
        return None

    def refuses(self, tool: str, **arguments: object) -> bool:
        rule = self.decides(tool, **arguments)
        return rule is not None and rule.fields["decision"] == "deny"


def _rules(settings: GeminiSettings) -> Iterator[Rule]:
    for tier, file in policy_files(settings):
        for index, fields in enumerate(file.get("rule", default=[]) if file.active else ()):
            yield Rule((tier, fields["priority"]), fields, file.at("rule", index, "decision"))
    for option, decision, priority in _FROM_SETTINGS:
        names = settings.strings(option)
        # Arguments in brackets are dropped from an allowance, and void an exclusion.
        tools = names if decision == "deny" else [name.partition("(")[0] for name in names]
        for place in settings.option(option).at():
            yield Rule((USER_TIER, priority), {"toolName": tools, "decision": decision}, place)


def _for_headless_runs(rules: Iterator[Rule]) -> Iterator[Rule]:
    for rule in rules:
        fields = dict(rule.fields)
        if not fields.pop("interactive", False):
            yield rule._replace(fields=fields)


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str] | None:
    """Return the compiled pattern, or None if RE2 may read it differently or it could stall.

    The repository may supply the pattern, so it is not trusted.
    """
    bare = re.sub(r"\\[^1-9Z]|\[\^?\]?(?:\\.|[^\]\\\[])*+\]|\(\?i\)|\(\?:", "x", pattern)
    foreign = re.search(r"\\|\[|\(\?|[)*+?][*+?{]|\{\d", bare)
    if foreign or len(pattern) > 500 or sum(map(bare.count, "*+?")) > 2 or bare.count("|") > 6:
        return None
    try:
        return re.compile(pattern)
    except re.error:
        return None


def denial(tools: list[str], pattern: str) -> dict[str, Any]:
    """Return a deny rule with the top priority, so that `tools.allowed` cannot outrank it."""
    return {"toolName": tools, "argsPattern": pattern, "decision": "deny", "priority": 999}


def add_rules(settings: GeminiSettings, description: str, rules: list[dict[str, Any]]) -> Fix:
    return Fix(description, _edits_for(settings, rules))


def _edits_for(settings: GeminiSettings, rules: list[dict[str, Any]]) -> list[Edit]:
    """Return the edits that add the rules to a policy file.

    They go to the repository if it is trusted, and otherwise to the user's policies.
    """
    view, workspace = settings.view, settings.named("workspace")
    sources = user_sources(settings)
    if not workspace.ignored and view.may_write(workspace):
        path = view.cwd / _IN_REPOSITORY
        file = policy_file(view, path, Role.SHARED)
        if path in sources or path.parent in sources:
            return _append(file, rules)
        if not workspace.active or any(r["decision"] != "deny" for r in _written(file)):
            return []
        # The file, not its folder, which may hold rules that allow. Any entry switches off the
        # user's folder, so that is named too.
        key = options.POLICY_PATHS.key
        entries = [_IN_REPOSITORY] if workspace.get(*key) else [_IN_REPOSITORY, _USER_FOLDER]
        return _append(file, rules) + extend(workspace, key, entries)
    folders = (s for s in sources if s.suffix != ".toml" and not view.in_root(s))
    folder = next(folders, None)
    if folder is None or not view.installed:
        return []
    return _append(policy_file(view, folder / OWN_FILE, Role.USER), rules)


def lock_rules(settings: GeminiSettings, rules: list[dict[str, Any]]) -> Iterator[Edit | Finding]:
    view = settings.view
    folder = system_folder(view) / "policies"
    is_in_use = any(name.endswith(".toml") for name in view.names(folder))
    if settings.strings(options.ADMIN_POLICY_PATHS) and not is_in_use:
        message = "its rules need the system's policies folder, which switches adminPolicyPaths off"
        yield unsupported(message, "move your policy files into that folder", code="would-loosen")
        return
    yield from _append(policy_file(view, folder / OWN_FILE, Role.MANAGED), rules)


def _written(file: Layer) -> list[dict[str, Any]]:
    return list(file.get("rule", default=[])) if file.active else []


def _append(file: Layer, rules: list[dict[str, Any]]) -> list[Edit]:
    known, wanted = _written(file), {repr(rule): rule for rule in rules}
    new = [rule for rule in wanted.values() if rule not in known]
    return file.append(("rule",), *new) if file.active else []
