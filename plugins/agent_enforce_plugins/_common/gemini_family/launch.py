"""The ways to start either tool that change which settings it reads."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_enforce.api import Check, Finding, Fix, Option, Role, Route, Status, limit, unknown
from agent_enforce_plugins._common.gemini_family.layers import EXTENSION_SWITCHES, FamilySettings


class Launch(NamedTuple):
    distrust: str
    """The message of the limit for a folder that is not trusted."""
    moving_variables: str
    """A pattern for the variables that move or void a settings file."""
    sandbox: Option

    def wrap_check(self, check: Check) -> Check:
        """Return the check, with what holds for every control added to its findings."""

        def checked(settings: FamilySettings, want: Any) -> Iterator[Finding]:
            findings = list(check(settings, want))
            for each in findings:
                yield each._replace(fix=each.fix and _with_narrower_way(settings, each.fix))
            if findings:
                yield from self._moved_files(settings)
                yield from self._container(settings)
            if _rests_on_the_repository(findings):
                message = (
                    "a start in a subfolder does not read this folder's settings or ignore file"
                )
                yield limit(message, route=Route.SUBFOLDER, code="subfolder-start")
                yield limit(self.distrust, route=Route.TRUST, code="folder-trust")

        return checked

    def _moved_files(self, settings: FamilySettings) -> Iterator[Finding]:
        """Yield `unknown` where a `.env` file changes the settings or the trust that it finds."""
        for name in settings.variables.merged["env"]:
            if name not in settings.view.env and re.fullmatch(self.moving_variables, name):
                yield unknown(
                    f"a file sets {name}, so it reads other settings once it restarts itself",
                    "remove that line",
                    places=settings.variable(name).at(),
                    code="settings-moved",
                    subject=name,
                )

    def _container(self, settings: FamilySettings) -> Iterator[Finding]:
        managed = [layer for layer in settings.layers if layer.role is Role.MANAGED]
        if not any(layer.active and layer.data for layer in managed):
            return
        if sandbox_kind(settings, self.sandbox) == "container":
            yield unknown(
                "it runs in a container, which does not get this machine's system settings",
                "put them into the container's image, and add an exception for this rule",
                places=settings.option(self.sandbox).at(),
                code="in-a-container",
            )


def _with_narrower_way(settings: FamilySettings, fix: Fix) -> Fix:
    view = settings.view
    in_user_files = [each for each in fix.edits if each.document.role is Role.USER]
    for document, change in in_user_files:
        if document.path.name == EXTENSION_SWITCHES:
            command = f"{view.tool.signs.commands[0]} extensions disable --scope workspace"
            fix = fix.with_consequences(f"the extension {change.key[0]} is off in every project")
            return fix._replace(narrower=f"run `{command} {change.key[0]}` here")
    if not settings.trusted and any(each.change.action != "remove" for each in in_user_files):
        step = f"trust this folder in {view.tool.name}, so that its own settings count"
        return fix._replace(narrower=f"{step}, and fix again")
    return fix


def sandbox_kind(settings: FamilySettings, sandbox: Option) -> str | None:
    """Return `container` or `seatbelt` if the whole agent restarts inside one."""
    choice = settings.option(sandbox).value
    if isinstance(choice, dict):
        choice = choice.get("enabled") and choice.get("command", True)
    if not choice or choice in ("false", "0"):
        return None
    by_default = choice in (True, "true", "1") and settings.view.platform == "macos"
    return "seatbelt" if by_default or choice == "sandbox-exec" else "container"


def _rests_on_the_repository(findings: list[Finding]) -> bool:
    places = (place for each in findings if each.status is Status.PASS for place in each.places)
    return any(place.document and place.document.role is Role.SHARED for place in places)
