"""`instructions` and `no-secrets`, for any tool that declares `Tool.instructions`."""

from typing import Any

from agent_enforce.api import Control, deferred, hookimpl

_TRUE = {"enum": [True], "x-expected": "true"}
_DENIED = deferred(f"{__name__}.denied", "check")


def _parse(value: dict[str, Any]) -> dict[str, Any]:
    blocks = {
        name: text.replace("\r\n", "\n").strip() for name, text in value.get("require", {}).items()
    }
    if any("<!--" in text for text in blocks.values()):
        raise ValueError("a required block cannot hold an HTML comment, which some agents drop")
    return value | {"require": blocks}


INSTRUCTIONS = Control(
    "instructions",
    {
        "description": "What the files that an agent loads by itself say, and that they do load.",
        "examples": [{"require": {"memory": "Do not write secrets to memory."}}],
        "type": "object",
        "minProperties": 1,
        "additionalProperties": False,
        "properties": {
            "require": {
                "description": "Text that reaches the model in every session, by block name.",
                "x-expected": "a name for each block, and its text: {memory: Store no secrets.}",
                "type": "object",
                "minProperties": 1,
                "propertyNames": {
                    "pattern": "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$",
                    "x-expected": "a name of letters, digits, dots and dashes",
                },
                "additionalProperties": {"type": "string", "pattern": "\\S"},
            },
            "forbid-global": {
                "description": "Terms that no file which loads in other repositories may hold.",
                "type": "array",
                "minItems": 1,
                "items": {"type": "string", "pattern": "\\w", "x-expected": "a word or a phrase"},
            },
            "tracked": {"description": "Git shares shared files, and ignores local ones.", **_TRUE},
            "no-shadowing": {"description": "No file keeps another from loading.", **_TRUE},
            "no-truncation": {"description": "All fits the tool's own size budgets.", **_TRUE},
            "max-bytes": {
                "description": "The most that the repository's files add to each session.",
                "type": "integer",
                "minimum": 1,
            },
        },
    },
    _parse,
    checks={"*": deferred(f"{__name__}.demands", "check")},
    about_settings=False,
    undone_by_settings=True,
    policy_chooses_fix=True,
    adds_to={"deny-read": lambda tool: _DENIED if tool.instructions else None},
)

NO_SECRETS = Control(
    "no-secrets",
    {
        "description": "No credential in a file that loads by itself, or in an MCP entry.",
        "examples": [True],
        **_TRUE,
    },
    checks={"*": deferred(f"{__name__}.secrets", "check")},
    about_settings=False,
    undone_by_settings=True,
    for_every_tool=True,
)


@hookimpl
def enforce_controls() -> list[Control]:
    return [INSTRUCTIONS, NO_SECRETS]
