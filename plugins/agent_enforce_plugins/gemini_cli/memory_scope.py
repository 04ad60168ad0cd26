"""`memory-scope: repository`: nothing is written to the global tier, which every project loads."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Requirement, Requirements, Route, fails, holds, limit
from agent_enforce_plugins._common.imported_notes import notes_in_instructions
from agent_enforce_plugins.gemini_cli import notes
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings
from agent_enforce_plugins.gemini_cli.options import AUTO_MEMORY
from agent_enforce_plugins.gemini_cli.policy_rules import Engine, add_rules, lock_rules

_ROWS = Requirements(
    Requirement(
        AUTO_MEMORY,
        False,
        met="Auto Memory is off",
        unmet="Auto Memory drafts notes that every project would load",
        consequence="Auto Memory drafts no notes for this project either",
    )
)
_BY_THE_SHELL = limit(
    "the shell, or an odd spelling of the path, can still write the global GEMINI.md",
    route=Route.SHELL,
    code="notes-by-shell",
)


def check(settings: GeminiSettings, want: object) -> Iterator[Finding]:
    yield from _ROWS.check(settings)
    yield from _shared_notes(settings)
    tier = notes.global_tier(settings)
    if writable := notes.writable(settings, tier):
        names, rules = ", ".join(path.name for path in writable), [tier[e] for e in writable]
        yield fails(
            f"it can save notes to the global {names}, which every project loads",
            fix=add_rules(
                settings, "add a Gemini CLI policy rule that refuses those writes", rules
            ),
            code="global-notes",
        )
        return
    path = notes.as_written(settings, next(iter(tier)))
    rule = Engine(settings).decides(notes.WRITERS[0], file_path=path)
    yield holds(
        "its file tools cannot write the notes that every project loads",
        [rule.place] if rule else [],
    )
    yield _BY_THE_SHELL


def _shared_notes(settings: GeminiSettings) -> Iterator[Finding]:
    """Yield a failure for each link or import by which other projects load this one's notes."""
    view = settings.view
    if view.scope != "machine":
        return
    private = list(notes.private_tier(settings))
    folder, projects = private[0].parent, private[0].parents[2]
    yield from notes_in_instructions(settings, [folder], in_any_repository=True)
    own = view.resolve(projects) / folder.relative_to(projects)
    tops = (own, view.main_root)
    links = [path for path in private if not any(map(view.resolve(path).is_relative_to, tops))]
    others = (projects / name / "memory" / private[0].name for name in view.names(projects))
    links += (e for e in others if e != private[0] and view.resolve(e).is_relative_to(own))
    if links:
        yield fails(
            f"{view.show(links[0])} leads to notes that other projects can share",
            [view.place(links[0])],
            advice="remove the link",
            code="linked-notes",
        )


def lock(settings: GeminiSettings, want: object) -> Iterator[Edit | Finding]:
    yield from _ROWS.lock(settings)
    yield from lock_rules(settings, [notes.global_rule("GEMINI.md")])
    yield _BY_THE_SHELL
    message = "context.fileName can name more files that every project loads"
    yield limit(message, route=Route.NOTES, code="more-names")
