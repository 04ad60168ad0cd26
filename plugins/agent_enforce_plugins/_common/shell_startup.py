"""Shell start-up files, which export variables again after an agent has filtered them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_enforce.api import Finding, HiddenNames, Lines, Place, Role, View, fails

_INTERACTIVE_GUARD = r"\$-|\$\{?PS1"
_COMMAND_START = r"(?:^|[;&|{]|\bthen\b|\belse\b|\bdo\b)\s*"
_EXPORT = rf"{_COMMAND_START}(?:export|(?:declare|typeset)\s+-\w*x\w*)\s+([^;&|]*)"
_SOURCE = rf"""{_COMMAND_START}(?:source|\.)\s+["']?([^\s"';&|]+)"""

Exports = dict[str, Place]


def always_read(view: View, *, bashrc: bool) -> Exports:
    """What a shell exports even when it is neither a login shell nor interactive."""
    bash = [view.home / ".bashrc"] * bashrc
    bash += [view.cwd / name for name in [view.env.get("BASH_ENV")] if name]
    return _exports(view, bash, [Path(view.env.get("ZDOTDIR") or view.home, ".zshenv")])


def read_at_login(view: View) -> Exports:
    profiles = (view.home / name for name in (".bash_profile", ".bash_login", ".profile"))
    bash = [path for path in profiles if view.exists(path)][:1]
    return _exports(view, bash, [view.home / ".zprofile", view.home / ".zlogin"])


def started_from_a_shell(view: View) -> bool:
    """Without a shell level, a sandboxed bash takes itself for a remote one and reads .bashrc."""
    return bool(re.fullmatch(r"[1-9]\d*", view.env.get("SHLVL", "")))


def exported_again(names: HiddenNames, exports: Exports) -> Iterator[Finding]:
    if found := {name: place for name, place in exports.items() if names.matches(name)}:
        yield fails(
            f"a shell start-up file exports {', '.join(found)} again, after any filter",
            found.values(),
            advice="export it only in interactive shells, or load it where it is needed",
        )


def _exports(view: View, bash: list[Path], zsh: list[Path]) -> Exports:
    shell = view.env.get("SHELL", "")
    files = bash * (not shell.endswith("zsh")) + zsh * (not shell.endswith("bash"))
    return dict(_scan(view, files, set(), export_all=False))


def _scan(
    view: View, files: Iterable[Path], seen: set[Path], *, export_all: bool
) -> Iterator[tuple[str, Place]]:
    for path in files:
        if path in seen:
            continue
        seen.add(path)
        script = view.layer("start-up", path, Role.PRIVATE, Lines())
        lines = script.get("lines", default=[])
        for index, line in enumerate(lines):
            code = re.sub(r"(^|\s)#.*", "", line)
            if _is_guard(code, lines[index : index + 4]):
                break
            export_all = export_all or bool(re.search(r"\bset\s+(-a|-o\s+allexport)", code))
            unquoted = re.sub(r"""\$\(.*?\)|"[^"]*"|'[^']*'""", "", code)
            words = [word for found in re.findall(_EXPORT, unquoted) for word in found.split()]
            words += re.findall(r"^\s*(\w+=)", unquoted) if export_all else []
            yield from ((word.partition("=")[0], script.at("lines", index)) for word in words)
            sourced = (
                re.sub(r"^(~|\$HOME|\$\{HOME\})/", "", each) for each in re.findall(_SOURCE, code)
            )
            yield from _scan(
                view, [view.home / each for each in sourced], seen, export_all=export_all
            )
            export_all = export_all and not re.search(r"\bset\s+(\+a|\+o\s+allexport)", code)


def _is_guard(code: str, following: list[str]) -> bool:
    """The usual "return unless interactive" at the top of .bashrc."""
    return bool(
        re.search(_INTERACTIVE_GUARD, code) and re.search(r"\breturn\b", " ".join(following))
    )
