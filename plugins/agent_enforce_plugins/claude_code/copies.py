"""The copies of a denied file that git can make: in a worktree, or on a command's output."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import (
    DeniedPaths,
    Finding,
    Fix,
    Gitignore,
    Lines,
    PathPattern,
    Role,
    Route,
    View,
    fails,
    limit,
)
from agent_enforce_plugins.claude_code.read_rules import DENY, ReadTool, glob_for, rules_file
from agent_enforce_plugins.claude_code.settings import ClaudeSettings

WORKTREES = ".claude/worktrees"


def in_worktrees(settings: ClaudeSettings, paths: DeniedPaths) -> Iterator[Finding]:
    """Yield findings for the copies in worktrees, which the model can make in the checkout unasked.

    A rule that is anchored at the root does not reach the copy of a file there.
    """
    view, root = settings.view, settings.view.anchors.root
    if not view.in_git or view.cwd != view.main_root:
        return
    tool = settings.once(ReadTool, root)

    def blocks_copy(path: str) -> bool:
        return tool.blocks(f"{root}/{WORKTREES}/any{path.removeprefix(root)}")

    anchored = in_repository(paths).coverage(view, blocks_copy).missing
    if not anchored:
        return
    included = view.read(view.root / ".worktreeinclude", Role.SHARED, Lines()).data.get("lines")
    also_copied = Gitignore(included or [], view.root.as_posix())
    copied = [
        pattern
        for pattern in anchored
        for path in matching_files(view, paths, pattern)
        if view.is_tracked(path) or also_copied.ignores(path.as_posix())
        if not blocks_copy(f"{root}/{path.relative_to(view.root).as_posix()}")
    ]
    if copied := list(dict.fromkeys(copied)):
        target, listed = rules_file(settings), ", ".join(each.text for each in copied)
        rules = [f"Read(/{WORKTREES}/*/{glob_for(each)})" for each in copied]
        yield fails(
            f"its file tools can read the copy of {listed} in a worktree, which it makes unasked",
            [place for entry in settings.per_layer(*DENY) for place in entry.at()],
            Fix("deny those copies too", target.append(DENY, *rules) if target else []),
            code="worktree-copy",
        )
    message = "a rule that starts at the root guards one checkout, and not its other worktrees"
    yield limit(message, route=Route.WORKTREE, code="anchored-rule")


def in_git(settings: ClaudeSettings, paths: DeniedPaths) -> Finding:
    """Return the limit that git's own copies put on a sandbox."""
    view = settings.view
    if tracked := tracked_file(view, paths, paths.denials):
        message = f"git tracks {view.show(tracked)}, so `git show` reads it inside the sandbox"
    else:
        message = "git's history may hold a copy of a denied file"
    return limit(message, route=Route.PATH, ordinary=tracked is not None, code="copy-in-git")


def tracked_file(view: View, paths: DeniedPaths, patterns: list[PathPattern]) -> Path | None:
    """Return a file that one of these patterns denies and that git tracks, if there is one."""
    own = (each for each in patterns if not each.in_home)
    files = (file for pattern in own for file in matching_files(view, paths, pattern))
    return next(filter(view.is_tracked, files), None)


def in_repository(paths: DeniedPaths) -> DeniedPaths:
    return DeniedPaths(tuple(each for each in paths.patterns if not each.in_home))


def matching_files(view: View, paths: DeniedPaths, pattern: PathPattern) -> list[Path]:
    """Return the repository's files that the pattern names, and that no exception takes back."""
    name = pattern.relative.replace("**/", "*")  # in a pathspec, * crosses folders
    lines = [each.line for each in (pattern, *paths.exceptions_to(pattern))]
    denied = Gitignore(lines, view.root.as_posix())
    return [e for e in view.repository_files(name, f"{name}/*") if denied.ignores(e.as_posix())]
