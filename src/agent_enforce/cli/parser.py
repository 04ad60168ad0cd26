"""The commands and their options."""

from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent_enforce import __version__

_DESCRIPTION = """\
Check that AI coding agents really follow your policy, and fix their settings if not.
With no command, judge the repository in the current folder."""

_EPILOG = """\
examples:
  enforce                     what is in effect for an agent started here, now
  enforce --fix               mend it; asks before it changes a user-level file
  enforce --scope repo        the shared files alone, as the hook and CI see them
  enforce explain RULE        which layer won, and which routes stay open

exit codes:
  0 compliant   1 a failure remains (or, under a hook, a file was written)
  2 bad usage or policy   3 a bug in enforce or in a plugin"""

_OPTIONS: dict[str, dict[str, Any]] = {
    "-C": {
        "dest": "directory",
        "metavar": "DIR",
        "type": Path,
        "default": Path(),
        "help": "run as if started in DIR",
    },
    "--policy": {
        "metavar": "SRC",
        "action": "append",
        "default": [],
        "help": "a path, builtin:NAME, pack:NAME or git+URL@REF#subdirectory=DIR (default: $ENFORCE_POLICY); .enforce.yaml adds to it",
    },
    "--refresh": {
        "action": "store_true",
        "default": False,
        "help": "fetch git policies now, not when the hour is up",
    },
    "--tag": {
        "metavar": "T",
        "action": "append",
        "default": [],
        "help": "give the repository this tag",
    },
    "--tool": {
        "metavar": "ID",
        "action": "append",
        "default": [],
        "help": "judge only the tools named",
    },
    "--scope": {
        "choices": ("machine", "repo"),
        "default": "machine",
        "help": "machine: all that an agent would read here (default); repo: shared files only",
    },
    "--system-root": {
        "metavar": "DIR",
        "type": Path,
        "default": None,
        "help": "stand-in for / when looking for managed files",
    },
    "--strict": {
        "action": "store_true",
        "default": False,
        "help": "fail on unsupported and unknown too",
    },
    "--format": {
        "metavar": "FORMAT",
        "default": None,
        "help": "text (default), json, sarif or github",
    },
    "--fix": {"action": "store_true", "default": False, "help": "rewrite settings files to comply"},
    "--diff": {
        "action": "store_true",
        "default": False,
        "help": "show what --fix would write, and write nothing",
    },
    "--user": {
        "action": "store_true",
        "default": False,
        "help": "allow changes to user-level files without asking",
    },
    "--unsafe-fixes": {
        "action": "store_true",
        "default": False,
        "help": "allow fixes that change how people work, such as a sandbox",
    },
}
_POLICY = ("-C", "--policy", "--refresh", "--tag", "--tool")
_JUDGING = (*_POLICY, "--scope", "--system-root")


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = ArgumentParser(
        prog="enforce",
        usage="enforce [OPTIONS] [COMMAND]",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"enforce {__version__}")
    for flag, spec in _OPTIONS.items():
        parser.add_argument(flag, **spec)
    commands = parser.add_subparsers(dest="command", title="commands", metavar="", prog="enforce")

    def command(name: str, summary: str, *flags: str, **helps: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for flag in flags:
            # Under another name, so that what is given before the command is kept as well.
            spec = _OPTIONS[flag] | {"default": SUPPRESS, "dest": f"later:{_dest(flag)}"}
            sub.add_argument(flag, **spec | {"help": helps.get(_dest(flag), spec["help"])})
        return sub

    command("init", "write a commented .enforce.yaml and print the hook entry", *_JUDGING)
    explain = command("explain", "show each layer's say, what won, and the limits", *_JUDGING)
    explain.add_argument("rule", metavar="RULE", nargs="?", help="only this rule")
    command("undo", "take back the last --fix in this repository", "-C", "--system-root")
    command("schema", "print the policy's JSON Schema, with installed plugins' controls")

    options = parser.parse_args(argv)
    for name, value in list(vars(options).items()):
        if name.startswith("later:"):
            dest = name.removeprefix("later:")
            setattr(
                options, dest, getattr(options, dest) + value if isinstance(value, list) else value
            )
    if options.command and (options.fix or options.diff):
        parser.error(f"--fix and --diff do not go with {options.command}")
    return options


def _dest(flag: str) -> str:
    return str(_OPTIONS[flag].get("dest", flag.lstrip("-").replace("-", "_")))
