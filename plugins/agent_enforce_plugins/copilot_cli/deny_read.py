"""`deny-read`.

Neither means is enough alone. A managed rule takes wildcards, but the search tool walks past it.
The sandbox holds the search tool, but takes exact paths only.
"""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import (
    DeniedPaths,
    Edit,
    Finding,
    Fix,
    Gitignore,
    PathPattern,
    Place,
    View,
    fails,
    holds,
    limit,
    path_glob,
    unsupported,
)
from agent_enforce_plugins.copilot_cli.layers import CopilotSettings
from agent_enforce_plugins.copilot_cli.read_rules import DENY, denied_by, rules_for
from agent_enforce_plugins.copilot_cli.sandbox import BYPASS, DENIED, ENABLED, Sandbox

_EXPORT = "only the managed file can deny a pattern; make it with enforce export"
# Once any rule is set, whatever matches none asks. But an allow rule approves unasked, so a wider
# one, even Read(**), would open more than is open without any rules.
_WORKSPACE_READS = ["Read(/)", "Read(/**)"]  # a search reads the folder itself


def check(settings: CopilotSettings, paths: DeniedPaths) -> Iterator[Finding]:
    if not settings.view.installed:
        yield unsupported(
            "no file in a repository can deny it a read",
            "deploy the managed file from enforce export, and check each machine",
        )
        return
    sandbox = Sandbox(settings)
    yield from _view_tool(settings, sandbox, paths)
    yield from _commands(settings, sandbox, paths)
    if sandbox.enabled.value:
        yield from sandbox.limits()
    if not paths.shell:
        yield limit("the shell can read what the sandbox does not deny, and git's own copies")
    elif (bypass := settings.get(*BYPASS, default=True)).value:
        fix = sandbox.fix("set sandbox.allowBypass to false", settings.assign(bypass, False))
        yield fails("a command can bypass the sandbox", bypass.at(), fix, sandbox.advice)
    yield from settings.unseen_policy()


def _view_tool(
    settings: CopilotSettings, sandbox: Sandbox, paths: DeniedPaths
) -> Iterator[Finding]:
    view, rules = settings.view, settings.get(*DENY, default=[])
    globs = denied_by(rules.value, view)

    def blocks(path: str) -> bool:
        spellings = {path, view.resolve(Path(path)).as_posix()}
        return any(g.matches(p) for g in globs for p in spellings) or sandbox.stops_view(path)

    coverage = paths.coverage(view, blocks)
    places = [*rules.at(), *settings.get(*DENIED).at()]
    if not coverage.gaps:
        yield from coverage.findings("its view tool", places)
        if globs and not settings.get("permissions", "allow").value:
            yield limit("with no managed allow rule every other read asks, so headless runs fail")
        if any(rule.lower().startswith(("read(/", "read(./")) for rule in rules.value):
            yield limit("a rule that starts with / or ./ moves with the folder that it starts in")
        return
    by_rule_only = not all(_whole(each).is_literal for each in coverage.missing)
    fix = _deny(settings, sandbox, _exact_paths(view, paths, coverage.missing))
    advice = _EXPORT if by_rule_only or not fix else None
    yield from coverage.findings(
        "its view tool",
        [*places, *_causes(settings, sandbox)],
        None if by_rule_only else fix,
        advice,
    )


def _causes(settings: CopilotSettings, sandbox: Sandbox) -> Iterator[Place]:
    """Whatever looks as if it denied the paths, and why it does not."""
    for layer in settings.written_in_vain(*DENY):
        yield layer.at(*DENY, note="Copilot CLI enforces this only in the managed file")
    if not sandbox.enabled.value:
        yield from settings.get(*DENIED).at("this does nothing until sandbox.enabled is true")
    if settings.view.exists(ignore_file := settings.view.root / ".copilotignore"):
        yield settings.view.place(ignore_file, "this file blocks no read")


def _commands(settings: CopilotSettings, sandbox: Sandbox, paths: DeniedPaths) -> Iterator[Finding]:
    view = settings.view
    route = "its search tool and commands" if paths.shell else "its search tool"
    missing = paths.coverage(view, sandbox.stops_commands, sandbox.holes).missing
    still_open = [each for each in _exact_paths(view, paths, missing) if not sandbox.seals(each)]
    if still_open:
        fix = _deny(settings, sandbox, still_open)
        granted = any(sandbox.stops_view(each.as_posix()) for each in still_open)
        advice = "take the grants inside them out of the sandbox" if granted else sandbox.advice
        names = ", ".join(map(view.show, still_open))
        yield fails(f"{route} can read {names}", settings.get(*DENIED).at(), fix, advice)
    elif not missing:
        yield holds(f"{route} cannot read the denied paths", sandbox.enabled.at())
    elif paths.shell:
        yield unsupported(
            f"its sandbox takes only exact paths that exist, so it cannot cover {_listed(missing)}",
            "name exact paths, such as /.env or /secrets/, or keep the files out of the checkout",
        )
    else:
        yield limit(
            f"its search tool can read a new match of {_listed(missing)}, or a deeper one that git"
            " ignores: only the sandbox holds it, by exact paths"
        )


def _whole(pattern: PathPattern) -> PathPattern:
    """`folder/**` as `folder/`."""
    folder = pattern.relative.removesuffix("/**")
    return (
        pattern._replace(relative=folder, folder_only=True)
        if folder != pattern.relative
        else pattern
    )


def _exact_paths(view: View, paths: DeniedPaths, patterns: list[PathPattern]) -> list[Path]:
    """What a sandbox can name. It makes a folder of a missing path, so no missing file is named."""
    found: list[Path] = []
    for pattern in map(_whole, patterns):
        base = view.home if pattern.in_home else view.root
        if pattern.is_literal and pattern.folder_only:
            found.append(base / pattern.relative)
            continue
        policy = Gitignore(
            (each.line for each in paths.patterns if each.in_home == pattern.in_home),
            base.as_posix(),
        )
        glob = path_glob(pattern.relative).under(base.as_posix())
        parents = Path(pattern.relative.removeprefix("**/")).parent
        name_in_git = f"*/{pattern.relative.rpartition('/')[2]}"
        in_git = [] if pattern.in_home else view.repository_files(name_in_git, f"{name_in_git}/*")
        deeper = (each for path in in_git for each in path.parents if base in each.parents)
        for folder in dict.fromkeys([base / parents, base, view.cwd, *deeper]):
            found += [
                path
                for path in (folder / name for name in view.names(folder))
                if glob.matches(path.as_posix())
                and policy.ignores(path.as_posix() + "/file" * view.is_folder(path))
            ]
    return list(dict.fromkeys(found))


def _deny(settings: CopilotSettings, sandbox: Sandbox, found: list[Path]) -> Fix | None:
    """By absolute path, since the user file holds in every repository."""
    found = [each for each in found if not sandbox.stops_view(each.as_posix())]
    if not found or not settings.user.active:
        return None
    written = settings.user.get(*DENIED, default=[])
    edits = settings.user.append(DENIED, *(str(each) for each in found if str(each) not in written))
    return sandbox.fix(f"deny it {', '.join(map(settings.view.show, found))}", edits)


def _listed(patterns: list[PathPattern]) -> str:
    return ", ".join(pattern.text for pattern in patterns)


def lock(settings: CopilotSettings, paths: DeniedPaths) -> Iterator[Edit | Finding]:
    managed = settings.managed_file

    def add(key: tuple[str, ...], items: list[str]) -> list[Edit]:
        fresh = (each for each in items if each not in managed.get(*key, default=[]))
        return managed.append(key, *dict.fromkeys(fresh))

    yield from add(DENY, [rule for each in paths.denials for rule in rules_for(each)])
    yield from add(("permissions", "allow"), _WORKSPACE_READS)
    yield limit(
        "every command and edit now asks, even under --allow-all; headless runs need allow rules"
        " of your own, such as Shell(npm test), which approve without asking"
    )
    if reopened := [each for each in paths.patterns if each.negated]:
        yield limit(f"a rule has no exceptions, so these are denied too: {_listed(reopened)}")
    if anchored := [e for e in paths.denials if not (e.in_home or e.relative.startswith("**/"))]:
        yield limit(f"{_listed(anchored)}: denied only from the folder that the agent starts in")
    if paths.shell:
        # A relative path would make a folder of that name in every repository.
        in_home = [each for each in map(_whole, paths.denials) if each.in_home and each.is_literal]
        yield managed.set(ENABLED, True)
        yield managed.set(BYPASS, False)
        yield from add(DENIED, [f"~/{each.relative}" for each in in_home if each.folder_only])
    yield limit(
        "the search tool and the shell are held only by exact paths in the sandbox;"
        " enforce --fix --user --unsafe-fixes adds a checkout's"
    )
