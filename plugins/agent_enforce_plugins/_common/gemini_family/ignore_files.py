"""Ignore files, which count in the starting folder alone, and the search that heeds them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from agent_enforce.api import (
    DeniedPaths,
    Edit,
    Finding,
    Fix,
    Gitignore,
    Glob,
    Layer,
    Lines,
    PathPattern,
    Place,
    Role,
    View,
    fails,
    path_glob,
)
from agent_enforce_plugins._common.gemini_family.layers import FamilySettings, in_folder

FILTERING = ("context", "fileFiltering")
RIPGREP = ("tools", "useRipgrep")
_INCLUDED = ("context", "includeDirectories")


class Ignored:
    """Lists of lines, each with negations of its own. Both tools match them in any case."""

    def __init__(self, view: View, lists: Iterable[Iterable[str]]) -> None:
        self._lists = [Gitignore(lines, view.anchors.cwd, fold_case=True) for lines in lists]
        self.holes = [hole for each in self._lists for hole in each.holes]
        self.globs = [glob for each in self._lists for glob in each.globs]

    def __call__(self, path: str) -> bool:
        return any(each.ignores(path) for each in self._lists)


def ignore_file(view: View, path: Path, outside: Role = Role.PRIVATE) -> Layer:
    role = Role.SHARED if view.in_root(path) else outside
    return view.layer("ignore file", path, role, Lines())


def lines_of(file: Layer) -> list[str]:
    return list(file.get("lines", default=[]))


def existing(files: Iterable[Layer]) -> list[Place]:
    return [
        file.at(note=file.rejection.reason if file.rejection else "")
        for file in files
        if file.exists
    ]


def is_inside(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def listed(patterns: Iterable[PathPattern]) -> str:
    return ", ".join(pattern.text for pattern in patterns)


def add_lines(
    view: View, file: Layer, paths: DeniedPaths, missing: list[PathPattern], already: Ignored
) -> list[Edit]:
    """The policy's lines for `missing`, with those of its exceptions that reopen nothing."""

    def loosens(negation: PathPattern) -> bool:
        reopened = DeniedPaths((negation._replace(negated=False),))
        return bool(reopened.coverage(view, lambda path: not already(path), already.globs).gaps)

    exceptions = {each for pattern in missing for each in paths.exceptions_to(pattern)}
    negations = [each for each in exceptions if not loosens(each)]
    # After a negation, the policy's later denials must stand again.
    first = min(map(paths.patterns.index, negations), default=len(paths.patterns))
    chosen = [
        each
        for index, each in enumerate(paths.patterns)
        if each in missing or each in negations or (index > first and not each.negated)
    ]
    return file.append(("lines",), *(line for each in chosen for line in _lines_for(each, view)))


def _lines_for(pattern: PathPattern, view: View) -> list[str]:
    """The pattern, as seen from the starting folder."""
    base, cwd = PurePosixPath(pattern.base(view.anchors)), PurePosixPath(view.anchors.cwd)
    if base.is_relative_to(cwd):
        remains = [(*base.relative_to(cwd).parts, pattern.relative)]
    elif cwd.is_relative_to(base):
        remains = [tuple(pattern.relative.split("/"))]
        for folder in cwd.relative_to(base).parts:
            remains = list(dict.fromkeys(r for parts in remains for r in _below(parts, folder)))
    else:
        remains = []
    whole = pattern._replace(relative="**/*", folder_only=False)
    return [(pattern._replace(relative="/".join(r)) if r else whole).line for r in remains]


def _below(parts: tuple[str, ...], folder: str) -> Iterator[tuple[str, ...]]:
    """What is left of a glob's segments inside `folder`. None left: it matched the folder."""
    if parts[:1] in ((), ("**",)):
        yield parts
    if parts[:1] == ("**",):
        yield from _below(parts[1:], folder) if parts[1:] else ()
    elif parts and path_glob(parts[0]).matches(folder):
        yield parts[1:]


def switches_on(settings: FamilySettings, respect: str | None) -> Iterator[Finding]:
    """What the search needs in order to heed an ignore file at all."""
    for key in (RIPGREP, *([(*FILTERING, respect)] if respect else ())):
        if not (switch := settings.flag(*key, default=True)).value:
            fix = Fix(f"set {'.'.join(key)} to true", settings.assign(switch, True))
            message = f"its search heeds no ignore file while {key[-1]} is off"
            yield fails(message, settings.blame(switch), fix)


def included_folders(settings: FamilySettings, paths: DeniedPaths) -> Iterator[Finding]:
    """`includeDirectories` brings folders into reach that the ignore file does not cover."""
    view = settings.view
    for say in settings.says(*_INCLUDED):
        entries = say.value if isinstance(say.value, list) else [say.value]
        for index, entry in enumerate(entries):
            text = settings.expand(entry) if isinstance(entry, str) else None
            if not (say.layer and text and text in settings.strings(*_INCLUDED)):
                continue
            if opened := _opened_by(view, paths, text):
                key = (*_INCLUDED, index) if entries is say.value else _INCLUDED
                edits = [say.layer.remove(key)] if view.may_write(say.layer) else []
                yield fails(
                    f"the included folder {entry} brings {listed(opened)} into reach",
                    [say.layer.at(*key)],
                    Fix("remove it from context.includeDirectories", edits, unsafe=True),
                )


def _opened_by(view: View, paths: DeniedPaths, included: str) -> list[PathPattern]:
    anchors = view.anchors
    # Repo scope knows no variables, but these mean the same on every machine.
    included = re.sub(r"^\$(HOME\b|USERPROFILE\b|\{(HOME|USERPROFILE)\})", "~", included)
    path = in_folder(included, Path(anchors.cwd), Path(anchors.home))
    folder = (view.resolve(path) if view.scope == "machine" else path).as_posix()

    def stays_out(path: str) -> bool:
        return is_inside(path, anchors.cwd) or not is_inside(path, folder)

    return paths.coverage(view, stays_out, [everything_in(folder)]).missing


def everything_in(folder: str) -> Glob:
    return path_glob("**").under(folder)


def split_by_start(view: View, paths: DeniedPaths) -> tuple[list[PathPattern], list[PathPattern]]:
    """The denials that reach into the starting folder, and those that reach outside it."""
    cwd = view.anchors.cwd
    inside = paths.coverage(view, lambda path: not is_inside(path, cwd), [everything_in(cwd)])
    return inside.missing, paths.coverage(view, lambda path: is_inside(path, cwd)).missing
