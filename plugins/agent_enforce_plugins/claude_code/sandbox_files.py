"""`deny-read` with `reach: shell`."""

from collections.abc import Iterator

from agent_enforce.api import (
    DeniedPaths,
    Edit,
    Finding,
    Fix,
    Layer,
    PathPattern,
    Role,
    Route,
    Status,
    changes_work,
    fails,
    limit,
    path_glob,
)
from agent_enforce_plugins._common.integrations.reading import items
from agent_enforce_plugins.claude_code import copies, options, sandbox, sandbox_exceptions
from agent_enforce_plugins.claude_code.new_rules import listed
from agent_enforce_plugins.claude_code.read_rules import absolute_glob, glob_for
from agent_enforce_plugins.claude_code.sandbox_paths import Sandbox
from agent_enforce_plugins.claude_code.settings import OF_THE_REPOSITORY, ClaudeSettings

_ENTER = "EnterWorktree"


def check(settings: ClaudeSettings, paths: DeniedPaths) -> Iterator[Finding]:
    findings = sandbox.state(settings)
    for finding in findings:
        if finding.status is Status.FAIL:
            finding = finding._replace(
                message=f"{finding.message}, so the shell can read the denied files"
            )
        yield finding
    if sandbox.obstacle(findings):
        return
    unguarded = settings.option(options.FILES_UNGUARDED)
    if unguarded.value:
        fix = Fix("let the sandbox guard files", settings.assign(unguarded, False))
        fix = fix.made_unsafe("wherever the sandbox is on, commands write only in the project")
        yield fails("its sandbox does not guard files", unguarded.at(), fix, code="files-unguarded")
        return
    box = Sandbox(settings)
    openings = [*box.readable, *box.writable, *box.public]
    holes = [each.glob for each in openings]
    holes += [
        path_glob("**").under(each.path) for each in (*box.readable, *box.writable) if each.path
    ]
    coverage = paths.coverage(settings.view, box.blocks, holes)
    places = [
        each.layer.at(*each.option.key, note="this opens it again")
        for each in openings
        if each.layer and any(each.depth(gap.path) for gap in coverage.gaps)
    ]
    target = settings.target(among=settings.named(*OF_THE_REPOSITORY))
    deny = _fix(settings, target, paths, coverage.missing, reopened=bool(places))
    yield from coverage.findings("its shell", places, deny)
    if not coverage.gaps and settings.start == settings.view.anchors.cwd:
        yield from _from_a_worktree(settings, paths)
    message = "MCP servers and hooks run outside the sandbox"
    yield limit(message, route=Route.PROGRAM, code="outside-sandbox")


def _from_a_worktree(settings: ClaudeSettings, paths: DeniedPaths) -> Iterator[Finding]:
    """Yield what the shell can read in this checkout once the model has entered a worktree.

    It does that unasked. Relative paths then start there, so only an absolute one still holds.
    """
    view = settings.view
    if not view.in_git or _ENTER in items(settings.value(options.DENY_RULES)):
        return
    box = Sandbox(settings.started_in(f"{view.anchors.root}/{copies.WORKTREES}/any"))
    missing = copies.in_repository(paths).coverage(view, box.blocks).missing
    if not missing:
        return
    message = "from a worktree, which it enters unasked, its shell can read this checkout's"
    # A shared file cannot name the checkout's path.
    here = missing if view.scope == "machine" else []
    if exposed := [each for each in here if copies.matching_files(view, paths, each)]:
        target = settings.target(among=settings.named("local"))
        yield fails(
            f"{message} {listed(exposed)}",
            settings.option(options.SANDBOX).at(),
            _fix(settings, target, paths, missing, reopened=False),
            f"add {_ENTER} to permissions.deny",
            code="shell-reads-from-worktree",
        )
    else:
        yield limit(f"{message} {listed(missing)}", route=Route.WORKTREE, code="worktree-shell")


def _fix(
    settings: ClaudeSettings,
    target: Layer | None,
    paths: DeniedPaths,
    missing: list[PathPattern],
    *,
    reopened: bool,
) -> Fix | None:
    """Return the fix. Only a credential's denial beats an opening, but it allows no exception."""
    if target is None or not missing:
        return None
    with_exceptions = _with_exceptions(paths, missing)
    soft = [] if reopened else with_exceptions
    edits = _deny_files(settings, target, missing, soft)
    if soft:
        edits += sandbox_exceptions.openings(settings, target, paths, from_root=True)
    fix = Fix("deny them in the sandbox", edits)
    if reopened and with_exceptions:
        fix = fix.made_unsafe("commands cannot read the rule's exceptions either")
    return sandbox_exceptions.with_effect_on_git(fix, settings, paths, missing)


def _with_exceptions(paths: DeniedPaths, patterns: list[PathPattern]) -> list[PathPattern]:
    return [each for each in patterns if not each.in_home and paths.exceptions_to(each)]


def _deny_files(
    settings: ClaudeSettings, target: Layer, patterns: list[PathPattern], soft: list[PathPattern]
) -> list[Edit]:
    """Return the edits. Those in `soft` go to the list that `allowRead` can make holes in."""
    edits = []
    for pattern in patterns:
        path = f"~/{glob_for(pattern)}" if pattern.in_home else f"./{glob_for(pattern)}"
        if not pattern.in_home and target.role is Role.LOCAL and settings.view.scope == "machine":
            path = absolute_glob(settings.view.anchors.root, pattern)
        option = options.UNREADABLE_PATHS if pattern in soft else options.CREDENTIAL_FILES
        entry = path if pattern in soft else {"path": path, "mode": "deny"}
        if entry not in items(target.get(*option.key)):
            edits += target.append(option.key, entry)
    return edits


def lock(settings: ClaudeSettings, paths: DeniedPaths) -> Iterator[Edit | Finding]:
    if settings.view.platform == "windows":
        yield sandbox.NO_SANDBOX
        return
    yield from sandbox.lock_on(settings)
    yield settings.managed_file.set(options.FILES_UNGUARDED.key, False)
    soft = _with_exceptions(paths, paths.denials)
    yield from _deny_files(settings, settings.managed_file, paths.denials, soft)
    if soft:
        yield settings.managed_file.set(options.MANAGED_READS_ONLY.key, True)
    if not all(pattern.in_home for pattern in paths.denials):
        if _ENTER not in items(settings.all_managed.get(*options.DENY_RULES.key)):
            yield from settings.managed_file.append(options.DENY_RULES.key, _ENTER)
        message = "a session cannot move into a worktree, where its shell could read the checkout"
        yield changes_work(message, code="no-worktrees")
        message = "the shell is kept from repository paths only below the folder that it starts in"
        yield limit(message, route=Route.SUBFOLDER, code="sandbox-from-start")
