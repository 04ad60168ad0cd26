"""Codex's `.rules` files, which are Starlark. They are parsed as Python, and never run.

The data is `{"rules": [...]}`, with the arguments of each `prefix_rule` call. A statement that
would have to be run in order to be known stands there as `{"computed": true}`.

A call that Codex rejects makes the file malformed. `codex exec` then stops, but the terminal goes
on without the rules of any file.
"""

import ast
import io
import json
import re
import shlex
import tokenize
import warnings
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from agent_enforce.api import Change, Data, Key, MalformedError, Span, newline_of

EFFECTS = {"allow": "allow", "prompt": "ask", "forbidden": "deny"}

_KEPT = ("pattern", "decision")
_NO_EXAMPLES: list[str] = []
_PROTOCOLS = ("http", "https", "https_connect", "http-connect", "socks5_tcp", "socks5_udp")


class RulesFile(NamedTuple):
    def parse(self, text: str) -> Data:
        return {"rules": [_rule(text, each) for each in _statements(text)]}

    def span(self, text: str, key: Key) -> Span:
        """Return the whole lines of a statement."""
        statement = _statements(text)[int(key[1]) if len(key) > 1 else 0]
        last = statement.end_lineno or statement.lineno
        return _line_start(text, statement.lineno), _line_start(text, last + 1) - 1

    def edit(self, text: str, change: Change) -> str:
        if change.action == "remove":
            start, end = self.span(text, change.key)
            return text[:start] + text[end + 1 :]
        if change.action != "append":
            raise MalformedError("a rule can only be added or removed")
        arguments = ", ".join(f"{name}={json.dumps(each)}" for name, each in change.value.items())
        newline = newline_of(text)
        unfinished = text and not text.endswith("\n")
        return f"{text}{newline if unfinished else ''}prefix_rule({arguments}){newline}"

    def write(self, data: Data) -> str:
        """Return a file with these rules, as `enforce verify` copies one."""
        rules = (each for each in data.get("rules", ()) if each)
        return "".join(self.edit("", Change("append", ("rules",), each)) for each in rules)


def _statements(text: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of an odd escape in a string
            statements = ast.parse(text).body
            _refuse_joined_strings(text)
            return statements
    except (SyntaxError, ValueError, MemoryError, tokenize.TokenError) as error:
        line = getattr(error, "lineno", None) or 1
        raise MalformedError("it is not valid Starlark", _line_start(text, line)) from None


def _refuse_joined_strings(text: str) -> None:
    """Python joins two strings that stand side by side, and Starlark does not."""
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    for one, other in pairwise(e for e in tokens if e.type not in (tokenize.NL, tokenize.COMMENT)):
        if one.type == other.type == tokenize.STRING:
            raise SyntaxError("joined strings", (None, other.start[0], None, None))


def _line_start(text: str, number: int) -> int:
    return sum(len(line) + 1 for line in text.split("\n")[: number - 1])


def _rule(text: str, statement: ast.stmt) -> dict[str, Any]:
    call = statement.value if isinstance(statement, ast.Expr) else None
    if isinstance(call, ast.Constant):
        return {}
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        return {"computed": True}
    function = call.func.id
    if function not in _IS_VALID or not all(each.arg for each in call.keywords):
        return {"computed": True}
    try:
        listed = [ast.literal_eval(each) for each in call.args]
        named = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (ValueError, TypeError):
        return {"computed": True}
    try:
        is_valid = _IS_VALID[function](*listed, **named)
    except (ValueError, TypeError):  # its arguments are not those that the function takes
        is_valid = False
    if not is_valid:
        reason = f"Codex rejects a {function} in it, and then applies no file of rules"
        raise MalformedError(reason, _line_start(text, statement.lineno))
    if function != "prefix_rule":
        return {}
    named |= zip(_KEPT, listed, strict=False)
    return {name: named[name] for name in _KEPT if name in named}


def choices_of(pattern: list[Any]) -> list[list[Any]]:
    """Return the words that each place of a pattern allows."""
    return [each if isinstance(each, list) else [each] for each in pattern]


def _is_prefix_rule(
    pattern: object,
    decision: object = "allow",
    match: object = _NO_EXAMPLES,
    not_match: object = _NO_EXAMPLES,
    justification: object = "none given",
    canonical_matching: object = False,
) -> bool:
    if not (isinstance(pattern, list) and isinstance(match, list) and isinstance(not_match, list)):
        return False
    choices = choices_of(pattern)
    if not (choices and all(map(_are_words, choices)) and decision in EFFECTS):
        return False
    if not (isinstance(justification, str) and justification.strip()):
        return False
    fits = partial(_fits, choices, str.casefold if canonical_matching else str)
    return all(map(fits, match)) and not any(map(fits, not_match))


def _are_words(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(e, str) for e in value)


def _fits(choices: list[list[str]], fold: Callable[[str], str], example: Any) -> bool:
    """Return whether a rule matches one of its examples, whose program may be a whole path."""
    words = shlex.split(example) if isinstance(example, str) else example
    if not _are_words(words):
        raise ValueError("an example is not a command")
    if words[0] not in choices[0]:
        words = [PureWindowsPath(words[0]).name, *words[1:]]  # at either kind of slash
    pairs = zip(words, choices, strict=False)
    return len(words) >= len(choices) and all(fold(word) in map(fold, e) for word, e in pairs)


def _is_network_rule(
    host: str, protocol: object, decision: object, justification: object = None
) -> bool:
    is_one_host = re.fullmatch(r"[^\s*/?#]+", host) is not None
    return is_one_host and protocol in _PROTOCOLS and decision in (*EFFECTS, "deny")


def _is_host_executable(name: str, paths: list[str]) -> bool:
    return all(each.root and name in (each.name, each.stem) for each in map(PureWindowsPath, paths))


_IS_VALID: dict[str, Callable[..., bool]] = {
    "prefix_rule": _is_prefix_rule,
    "network_rule": _is_network_rule,
    "host_executable": _is_host_executable,
}
