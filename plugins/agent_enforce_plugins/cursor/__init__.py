"""Cursor: the editor and its command line."""

from collections.abc import Iterator
from typing import Any

from agent_enforce.api import (
    Check,
    Finding,
    Signs,
    Tool,
    deferred,
    hookimpl,
    limit,
    unknown,
    unsupported,
)

# No file of Cursor's bears on these.
_VERDICTS = {
    "memory": unknown(
        "no file shows whether it keeps memories; they are reported to have ended with 2.1",
        "look under Settings, Rules, and vouch for it with an attest rule",
    ),
    "memory-scope": unknown(
        "its docs keep memories to one project, but no file shows it",
        "vouch for it with an attest rule",
    ),
    "hide-env": unsupported(
        "its docs name no filter for variables", "start it from a shell that does not hold them"
    ),
    "transcripts": unsupported(
        "its docs name no setting that stops or expires stored chats", "delete them on a schedule"
    ),
    "outbound": unknown(
        "Privacy Mode and indexing are settings of the account, which no file shows",
        "enforce Privacy Mode for the team, and vouch for it with an attest rule",
    ),
}


def _always(verdict: Finding) -> Check:
    return lambda settings, want: [verdict]


def _from_docs(check: Check) -> Check:
    def checked(settings: Any, want: Any) -> Iterator[Finding]:
        yield from check(settings, want)
        yield limit("this rests on Cursor's docs alone; no release was run")

    return checked


CURSOR = Tool(
    id="cursor",
    name="Cursor",
    evidence="rests on its docs alone; no release was run",
    signs=Signs(
        repository=(".cursor", ".cursorignore", ".cursorrules"),
        nested=(".cursor/cli.json", ".cursor/hooks.json", ".cursor/mcp.json", ".cursorignore"),
        home=(".cursor",),
        commands=("cursor-agent", "cursor"),
        variables=("CURSOR_CONFIG_DIR",),
    ),
    load=deferred(f"{__name__}.layers", "load"),
    checks={control: _always(verdict) for control, verdict in _VERDICTS.items()},
    package=__name__,
    around=_from_docs,
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [CURSOR]
