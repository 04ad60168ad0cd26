"""`reach: shell`. The sandbox for tools masks what `.geminiignore` lists, and nothing else."""

from collections.abc import Iterator

from agent_enforce.api import DeniedPaths, Finding, Fix, fails, limit, unknown, unsupported
from agent_enforce_plugins._common.gemini_family.ignore_files import (
    add_lines,
    is_inside,
    listed,
    split_by_start,
)
from agent_enforce_plugins.gemini_cli.ignore_files import IgnoreFiles
from agent_enforce_plugins.gemini_cli.layers import GeminiSettings

SWITCH = ("security", "toolSandboxing")


def check(settings: GeminiSettings, paths: DeniedPaths, ignores: IgnoreFiles) -> Iterator[Finding]:
    view = settings.view
    inside, outside = split_by_start(view, paths)
    if outside:
        yield unsupported(
            f"its sandbox cannot keep {listed(outside)} from the shell outside the starting folder",
            "run it in a container that does not mount them",
        )
    if not inside:
        return
    switch = settings.flag(*SWITCH, default=False)
    if not switch.value:
        fix = Fix("set security.toolSandboxing to true", settings.assign(switch, True), unsafe=True)
        yield fails("the shell can read them, since no sandbox is on", settings.blame(switch), fix)
        return
    masked, cwd = ignores.by_own, view.anchors.cwd
    coverage = paths.coverage(view, lambda p: not is_inside(p, cwd) or masked(p), masked.holes)
    lines = add_lines(view, ignores.own, paths, coverage.missing, ignores.by_any)
    fix = Fix("add them to .geminiignore", lines if view.may_write(ignores.own) else [])
    yield from coverage.findings("sandboxed commands", switch.at(), fix)
    yield limit("the sandbox masks the files that exist as it starts, and not git's history")
    yield limit("commands still get the variables of a .env file")
    if view.platform == "windows" and view.scope == "machine":
        yield unknown("its sandbox for Windows is not proven to mask files")
