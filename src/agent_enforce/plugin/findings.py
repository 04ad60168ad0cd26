"""What a check says. It yields findings, and the host folds them into one result."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from agent_enforce.settings.document import Edit, Place, Role


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    WAIVED = "waived"
    UNSUPPORTED = "unsupported"
    UNKNOWN = "unknown"


class Fix(NamedTuple):
    description: str
    edits: list[Edit]
    """With none, it is no fix."""
    unsafe: bool = False
    """It changes how people work, so it waits for `--unsafe-fixes`."""

    @property
    def user(self) -> bool:
        """It reaches other repositories."""
        return any(edit.document.role is Role.USER for edit in self.edits)


class Finding(NamedTuple):
    status: Status | None
    """None for a limit."""
    message: str
    places: tuple[Place, ...] = ()
    fix: Fix | None = None
    advice: str | None = None
    """What a person can do, where there is no fix."""


def holds(message: str, places: Iterable[Place] = ()) -> Finding:
    """The control is in effect. Nothing passes without one of these."""
    return Finding(Status.PASS, message, tuple(places))


def fails(
    message: str, places: Iterable[Place] = (), fix: Fix | None = None, advice: str | None = None
) -> Finding:
    """Not in effect. The message must change or go once `fix` is made, or the fix is dropped."""
    return Finding(Status.FAIL, message, tuple(places), fix if fix and fix.edits else None, advice)


def unknown(message: str, advice: str | None = None) -> Finding:
    """The deciding input cannot be seen from here."""
    return Finding(Status.UNKNOWN, message, advice=advice)


def unsupported(message: str, advice: str) -> Finding:
    """The tool has no means for this, or none in this scope."""
    return Finding(Status.UNSUPPORTED, message, advice=advice)


def limit(message: str, fix: Fix | None = None) -> Finding:
    """A route that stays open even on a pass. `--fix` closes it if `fix` is safe and local."""
    return Finding(None, message, fix=fix if fix and fix.edits else None)
