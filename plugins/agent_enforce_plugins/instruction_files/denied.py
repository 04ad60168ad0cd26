"""What `deny-read` makes of the files that reach the prompt with no tool call."""

from collections.abc import Iterator
from pathlib import Path

from agent_enforce.api import (
    DeniedPaths,
    Finding,
    Gitignore,
    InstructionFile,
    Role,
    Route,
    Settings,
    View,
    distinct,
    fails,
    limit,
    unknown,
)
from agent_enforce_plugins._common.instruction_files import role_of
from agent_enforce_plugins.instruction_files.loading import (
    Found,
    describe,
    every_route,
    imports_of,
    is_there,
)


class _Denials:
    """The policy's patterns, as a test of real paths."""

    def __init__(self, view: View, paths: DeniedPaths) -> None:
        self._view = view
        self._rules = [
            Gitignore([e.line for e in paths.patterns if e.in_home == in_home], base.as_posix())
            for base, in_home in ((view.root, False), (view.home, True))
        ]
        if anywhere := [each.line for each in paths.patterns if each.anywhere]:
            self._rules.append(Gitignore(anywhere, view.home.anchor.replace("\\", "/")))

    def name(self, path: Path) -> bool:
        return any(rules.ignores(path.as_posix()) for rules in self._rules)

    def reached_by(self, path: Path) -> Path | None:
        """Return the denied file that `path` is, or that it is a link to."""
        return next(filter(self.name, dict.fromkeys([path, self._view.resolve(path)])), None)


def check(settings: Settings, paths: DeniedPaths) -> list[Finding]:
    view, denials = settings.view, _Denials(settings.view, paths)
    # A finding names its own setting, and the other keys would be noise in `enforce explain`.
    with settings.recording():
        files, importing = settings.once(_what_loads)
    findings = [finding for each in files for finding in _by_itself(view, each, denials)]
    for found in importing:
        findings += _by_import(view, found, denials)
    return distinct(findings)


def _what_loads(settings: Settings) -> tuple[list[InstructionFile], list[Found]]:
    """Return the files that may load by themselves, and those whose imports are followed."""
    view = settings.view
    files = [each for each in describe(view.tool, settings)[0] if _may_load(each)]
    importing = [_quietly(view, each) for each in files if each.imports and view.exists(each.path)]
    # A repository holds the setting or the link, and each person holds the denied file.
    there = [e for e in files if e.causes or view.exists(e.path) or _is_dangling_link(view, e.path)]
    return there, [found for found in every_route(view, importing) if found.loads]


def _may_load(file: InstructionFile) -> bool:
    return not (file.kind == "settings" or file.skipped or file.retired)


def _quietly(view: View, file: InstructionFile) -> InstructionFile:
    """Return the file with a role in which it can be read without a call to git.

    Whether git shares the file is for `instructions` to judge.
    """
    return file._replace(role=role_of(view, file.path) if view.scope == "repo" else Role.PRIVATE)


def _by_itself(view: View, file: InstructionFile, denials: _Denials) -> Iterator[Finding]:
    path = file.path
    denied = denials.reached_by(path)
    if denied is None or any(is_there(view, each) for each in file.hidden_by):
        return
    if view.scope == "repo" and not file.causes and denied == path and view.is_ignored(path):
        return  # it is one person's
    shown = view.show(denied)
    waits = file.kind == "instructions" and not (file.at_start or file.causes)
    if waits and not file.on_listing and denials.name(path.with_name("any-file")):
        message = f"{shown} is denied, but loads in a session that starts in its folder"
        yield limit(message, route=Route.SUBFOLDER, code="denied-folder-loads", subject=shown)
        return
    when = "once the agent looks into its folder" if waits and file.on_listing else "by itself"
    how = f"it loads {when}" if denied == path else f"{view.show(path)} is a link to it"
    yield fails(
        f"{shown} is denied, but reaches the model: {how}",
        file.causes or [view.place(path)],
        advice="keep the tool from loading it, or take it out of the rule with a ! pattern",
        code="denied-file-loads",
        subject=shown,
    )


def _is_dangling_link(view: View, path: Path) -> bool:
    """Return whether the repository's folder lists the path, though it may lead nowhere.

    A repository can hold a link, while each person holds the file that it leads to.
    """
    folder = path.parent
    return view.in_root(path) and view.is_folder(folder) and path.name in view.names(folder)


def _by_import(view: View, found: Found, denials: _Denials) -> Iterator[Finding]:
    importer = found.document.shown
    for each in imports_of(view, found):
        denied = denials.reached_by(each.path)
        if denied is None or view.is_folder(denied):
            continue
        if denied.name.endswith(tuple(".,;:!?)]\"'")) and not view.exists(denied):
            continue  # prose, such as "see @.env.example,", which names nobody's file
        shown, places = view.show(denied), [found.at(each.offset)]
        advice, subject = "remove the @, or put the word in backticks", f"{importer}: {shown}"
        if each.sure:
            message = f"{shown} is denied, but reaches the model: {importer} imports it"
            yield fails(message, places, advice=advice, code="denied-import", subject=subject)
        else:
            message = f"{shown} is denied, and {importer} may import it"
            yield unknown(message, advice, places=places, code="denied-import", subject=subject)
