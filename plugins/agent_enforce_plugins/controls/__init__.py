"""The built-in controls: what a rule can demand. Each tool's plugin says how it is met."""

from typing import Any

from agent_enforce.api import Control, DeniedPaths, HiddenNames, PathPattern, hookimpl
from agent_enforce_plugins.controls.setting import SETTING

_OFF = {"enum": ["off", "Off", "OFF", "no", "No", "false", False], "x-expected": "off"}
_PATHS = {
    "type": "array",
    "minItems": 1,
    "items": {
        "type": "string",
        "pattern": "^[^\\x00-\\x1f]{1,256}$",
        "x-expected": "a pattern on one line; quote it if it starts with * or !",
    },
}


def _denied_paths(value: Any) -> DeniedPaths:
    options = value if isinstance(value, dict) else {"paths": value}
    paths = DeniedPaths(
        tuple(map(PathPattern.parse, options["paths"])), options.get("reach") == "shell"
    )
    if not paths.denials:
        raise ValueError("deny-read holds only exceptions (!), so it denies nothing")
    return paths


MEMORY = Control(
    "memory", {"description": "The tool neither saves notes by itself nor loads them.", **_OFF}
)

DENY_READ = Control(
    "deny-read",
    {
        "description": "The agent's file tools cannot read these. Gitignore syntax, plus ~/.",
        "x-expected": "a list of patterns, or {paths: [...], reach: shell}",
        "anyOf": [
            _PATHS,
            {
                "type": "object",
                "required": ["paths"],
                "additionalProperties": False,
                "properties": {
                    "paths": _PATHS,
                    "reach": {"title": "reach", "enum": ["tools", "shell"]},
                },
            },
        ],
    },
    _denied_paths,
)

HIDE_ENV = Control(
    "hide-env",
    {
        "description": "Commands that the agent runs do not see these variables.",
        "type": "array",
        "minItems": 1,
        "items": {
            "type": "string",
            "pattern": "^[A-Za-z0-9_*?]{1,128}$",
            "x-expected": "a variable's name, in which only * and ? are wildcards",
        },
    },
    lambda patterns: HiddenNames(tuple(patterns)),
)


@hookimpl
def enforce_controls() -> list[Control]:
    return [MEMORY, DENY_READ, HIDE_ENV, SETTING]
