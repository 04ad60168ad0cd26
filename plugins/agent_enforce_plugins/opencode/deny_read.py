"""`deny-read`. It must hold on V1 and on V2, for every agent that can be picked or spawned."""

from collections.abc import Iterator

from agent_enforce.api import (
    Coverage,
    DeniedPaths,
    Edit,
    Finding,
    Fix,
    Gap,
    PathPattern,
    Place,
    limit,
    unknown,
    unsupported,
)
from agent_enforce_plugins.opencode.agent_files import AgentFile
from agent_enforce_plugins.opencode.closing import Closer, gaps_in, writable
from agent_enforce_plugins.opencode.gates import Gate, Permissions
from agent_enforce_plugins.opencode.layers import OpenCodeSettings, load, with_schema
from agent_enforce_plugins.opencode.spelling import reaches_further

_ANY_SUBFOLDER = ".any-subfolder"
_NOTES = {"allow": "the last match wins", "ask": "--auto approves an ask, and the last match wins"}


def check(settings: OpenCodeSettings, paths: DeniedPaths) -> Iterator[Finding]:
    permissions = Permissions.of(settings)
    # Where V1 does not start, the host says so, and only V2 is left to read anything.
    v1_exits = any(layer.rejection and layer.data for layer in permissions.layers["V1"])
    gates = [gate for gate in permissions.gates() if gate.line == "V2" or not v1_exits]
    coverages = {gate: gate.coverage(paths) for gate in gates}
    leaking = {gate: coverage.gaps for gate, coverage in coverages.items() if coverage.gaps}
    written = [place for say in settings.says("permission", "read") for place in say.at()]
    if leaking:
        gaps = list({gap.pattern: gap for gaps in leaking.values() for gap in gaps}.values())
        causes = _causes(leaking) or [p._replace(note="no pattern here matches") for p in written]
        fix = _fix(settings, permissions, paths, gaps)
        yield from Coverage(gaps, []).findings(_route(list(leaking), gates), causes, fix)
    else:
        as_folders = {each: 0 for found in coverages.values() for each in found.open_as_folders}
        yield from Coverage([], list(as_folders)).findings("its read tool", written)
        yield from _open_routes(permissions, paths)
    for layer in {id(each): each for line in permissions.layers.values() for each in line}.values():
        if isinstance(layer, AgentFile) and layer.rejection and layer.document:
            yield unknown(f"{layer.document.shown} cannot be judged: {layer.rejection.reason}")
    if paths.shell:
        yield unsupported(
            "it has no sandbox, so its shell can read any file",
            "run it in a container that does not mount these paths",
        )
    else:
        yield limit("the shell can still read them (cat), and so can `read` through a symlink")


def _route(leaking: list[Gate], gates: list[Gate]) -> str:
    lines, agents = {gate.line for gate in leaking}, {n for gate in leaking for n in gate.agents}
    route = "its read tool"
    if agents != {name for gate in gates if gate.line in lines for name in gate.agents}:
        route = f"its agent{'s' * (len(agents) > 1)} {', '.join(sorted(agents))}"
    return f"on {lines.pop()} {route}" if len(lines) == 1 else route


def _causes(leaking: dict[Gate, list[Gap]]) -> list[Place]:
    deciding = (next(gate.rules_on(gap.path)) for gate, gaps in leaking.items() for gap in gaps)
    once = {(id(rule.layer), rule.key): rule for rule in deciding}
    return [place for rule in once.values() for place in rule.at(_NOTES[rule.effect])]


def _fix(
    settings: OpenCodeSettings, permissions: Permissions, paths: DeniedPaths, gaps: list[Gap]
) -> Fix:
    view = settings.view
    widest = permissions if view.widest is view else Permissions.of(load(view.widest))
    return Fix(
        f"deny {', '.join(gap.pattern.text for gap in gaps)} last in permission.read",
        Closer(paths, permissions, widest).close(writable(permissions)),
        unsafe=any(reaches_further(gap.pattern) for gap in gaps),
    )


def _open_routes(permissions: Permissions, paths: DeniedPaths) -> Iterator[Finding]:
    view, gates = permissions.view, permissions.gates()
    if any(gate.can_search for gate in gates):
        yield limit(
            "its grep tool still returns their lines: no rule binds it by path, and only"
            ' "grep": "deny" in permission, which ends all search, closes that'
        )
    from_below = [gate for gate in gates if gate.line == "V2"]
    for gate in from_below:
        gate.base = f"{view.anchors.root}/{_ANY_SUBFOLDER}"
    if missed := ", ".join(gap.pattern.text for gap in gaps_in(from_below, paths)):
        yield limit(
            f"V2 started in a subfolder can read {missed}; repeat each pattern as */PATTERN"
        )
    elif any(map(_names_a_folder, paths.denials)):
        yield limit(
            "V2 started inside a folder that a pattern names no longer matches that pattern"
        )
    if view.platform == "macos":
        yield limit("patterns are case-sensitive, and the disk usually is not (.ENV opens .env)")


def _names_a_folder(pattern: PathPattern) -> bool:
    in_a_folder = pattern.folder_only or "/" in pattern.relative.removeprefix("**/")
    return in_a_folder and not pattern.in_home


def lock(settings: OpenCodeSettings, paths: DeniedPaths) -> Iterator[Edit | Finding]:
    permissions = Permissions.of(settings)
    yield from with_schema(Closer(paths, permissions, permissions).lock(settings.managed_file))
    yield limit(
        "V1 has no lock: an agent's own rules, OPENCODE_PERMISSION or an earlier key undo this"
    )
    yield limit("grep, the shell and a symlink can still read the paths")
    if paths.shell:
        yield limit("it has no sandbox to switch on, so `reach: shell` is not met")
