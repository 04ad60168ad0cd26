"""Shell start-up files, which export variables again after an agent has filtered them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_enforce.api import Finding, HiddenNames, Lines, Place, Role, View, fails

_INTERACTIVE_TEST = r"\$-|\$\{?PS1"
_COMMAND_START = r"(?:^|[;&|{]|\bthen\b|\belse\b|\bdo\b)\s*"
_EXPORT = rf"{_COMMAND_START}(?:export|(?:declare|typeset)\s+-\w*x\w*)\s+([^;&|]*)"
_SOURCE = rf"""{_COMMAND_START}(?:source|\.)\s+["']?([^\s"';&|]+)"""

Exports = dict[str, Place]


def always_read(view: View, *, bashrc: bool) -> Exports:
    """What a shell exports even when it is neither a login shell nor interactive."""
    bash = [view.home / ".bashrc"] if bashrc else []
    if named := view.env.get("BASH_ENV"):
        bash.append(view.cwd / _with_home(view, named))
    return _exports(view, bash, [_zsh_folder(view) / ".zshenv"])


def read_at_login(view: View) -> Exports:
    profiles = (view.home / name for name in (".bash_profile", ".bash_login", ".profile"))
    bash = [path for path in profiles if view.exists(path)][:1]
    return _exports(view, bash, [_zsh_folder(view) / name for name in (".zprofile", ".zlogin")])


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


def _zsh_folder(view: View) -> Path:
    return Path(view.env.get("ZDOTDIR") or view.home)


def _with_home(view: View, path: str) -> str:
    return re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: view.home.as_posix(), path)


def _exports(view: View, bash: list[Path], zsh: list[Path]) -> Exports:
    """From the files of the user's shell, or of both if it is neither."""
    shell = Path(view.env.get("SHELL", "")).name
    files = {"bash": bash, "zsh": zsh}.get(shell, bash + zsh)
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
            sourced = [view.home / _with_home(view, each) for each in re.findall(_SOURCE, code)]
            yield from _scan(view, sourced, seen, export_all=export_all)
            export_all = export_all and not re.search(r"\bset\s+(\+a|\+o\s+allexport)", code)


def _is_guard(code: str, following: list[str]) -> bool:
    """The usual "return unless interactive" at the top of .bashrc, on one line or several."""
    if not re.search(_INTERACTIVE_TEST, code):
        return False
    statement = " ".join(following) if re.match(r"\s*(case|if)\b", code) else code
    return bool(re.search(r"\breturn\b", re.split(r"\b(?:esac|fi)\b", statement)[0]))
