"""`deny-read`: a rule for the tools that name a file, and an ignore file for the search."""

import posixpath
import re
from collections.abc import Iterator

from agent_enforce.api import (
    Coverage,
    DeniedPaths,
    Edit,
    Finding,
    Fix,
    Layer,
    Place,
    Role,
    fails,
    limit,
    unsupported,
)
from agent_enforce_plugins._common.gemini_family.ignore_files import (
    FILTERING,
    Ignored,
    add_lines,
    everything_in,
    existing,
    ignore_file,
    included_folders,
    is_inside,
    lines_of,
    listed,
    split_by_start,
    switches_on,
)
from agent_enforce_plugins._common.gemini_family.layers import extend
from agent_enforce_plugins.qwen_code.layers import QwenSettings
from agent_enforce_plugins.qwen_code.read_rules import ReadRules, rules_for
from agent_enforce_plugins.qwen_code.versions import versioned

_DENY = ("permissions", "deny")
_SEARCH_TOOL = {"Read", "read_file", "Grep", "grep_search", "search_file_content"}
_MODES = "--bare and safe mode drop every deny rule"
_BRACKETS = "brackets in this folder's path void every rule that starts from it"
_NO_SANDBOX = unsupported(
    "its sandboxes limit writes and the network, not reads",
    "run it in a container that does not mount these paths",
)


def check(settings: QwenSettings, paths: DeniedPaths) -> Iterator[Finding]:
    yield from _by_rule(settings, paths)
    if _SEARCH_TOOL.isdisjoint(_rules(settings)):
        yield from _by_ignore_file(settings, paths)
    yield limit(f"{_MODES}, and an @ import in a context file loads even a denied file")
    if paths.shell:
        yield _NO_SANDBOX
    else:
        yield limit(
            "the shell can still read them (grep -r), and gets the variables of a .env file"
        )


def _rules(settings: QwenSettings) -> list[str]:
    return settings.strings(*_DENY) + settings.strings("tools", "exclude")


def _coverage(settings: QwenSettings, paths: DeniedPaths) -> Coverage:
    rules = ReadRules(settings.view, _rules(settings))
    return paths.coverage(settings.view, rules.blocks, rules.holes)


def _by_rule(settings: QwenSettings, paths: DeniedPaths) -> Iterator[Finding]:
    if mode := settings.reduced_mode:
        message = f"{mode.key[-1]} drops every deny rule"
        yield fails(message, mode.at(), settings.switch_off(mode), "unset it")
    coverage, view = _coverage(settings, paths), settings.view
    places = [place for say in settings.says(*_DENY) for place in say.at()]
    if not coverage.gaps:
        yield from coverage.findings("its file tools", places)
        return
    erasing = [say for say in settings.says("permissions") if not isinstance(say.value, dict)]
    places = [place._replace(note="no rule here covers it") for place in places]
    places += [place for say in erasing for place in say.at("this erases the lower rules")]
    target = settings.target(*(say.layer for say in erasing))
    edits = _add_rules(settings, target, paths, coverage) if target else []
    if re.search(r"[(|)]", view.anchors.cwd):
        places.insert(0, Place(settings.named("workspace").document, note=_BRACKETS))
    fix = Fix(f"add Read rules for {listed(coverage.missing)} to permissions.deny", edits)
    yield from coverage.findings("its file tools", places, fix)


def _add_rules(
    settings: QwenSettings, target: Layer, paths: DeniedPaths, coverage: Coverage
) -> list[Edit]:
    anchors = settings.view.anchors
    root = posixpath.relpath(anchors.root, anchors.cwd)
    if target.role is Role.USER:
        root = "/" + re.sub(r"[^\w/:. -]", "?", anchors.root)
    elif re.search(r"[(|)]", anchors.cwd):
        user = settings.target(among=[settings.named("user")])
        return _add_rules(settings, user, paths, coverage) if user else []
    return extend(target, _DENY, [r for gap in coverage.gaps for r in rules_for(paths, gap, root)])


def _by_ignore_file(settings: QwenSettings, paths: DeniedPaths) -> Iterator[Finding]:
    view, cwd = settings.view, settings.view.anchors.cwd
    inside, outside = split_by_start(view, paths)
    yield from included_folders(settings, paths)
    if outside:
        yield limit(f"a search that it is allowed to aim above them can return {listed(outside)}")
    if not inside:
        return
    files = [ignore_file(view, view.cwd / name) for name in _ignore_file_names(settings)]
    ignored = Ignored(view, map(lines_of, files))
    holes = [*ignored.holes, everything_in(cwd)]
    coverage = paths.coverage(view, lambda path: not is_inside(path, cwd) or ignored(path), holes)
    lines = add_lines(view, files[0], paths, coverage.missing, ignored)
    description = f"add {listed(coverage.missing)} to .qwenignore"
    fix = Fix(description, lines if view.may_write(files[0]) else [])
    yield from coverage.findings("its search", existing(files), fix)
    yield from switches_on(settings, "respectQwenIgnore")


def _ignore_file_names(settings: QwenSettings) -> list[str]:
    key = (*FILTERING, "customIgnoreFiles")
    custom = [".agentignore", ".aiignore"]
    if settings.get(*key).value is not None:
        custom = [name.strip().replace("\\", "/") for name in settings.strings(*key)]
    return [".qwenignore", *(n for n in custom if not re.search(r"^(/|\w:|$)|\.\.|\0", n))]


def lock(settings: QwenSettings, paths: DeniedPaths) -> Iterator[Edit | Finding]:
    rules = []
    for gap in _coverage(settings, paths).gaps:
        anywhere = gap.pattern.relative.startswith("**/") and gap.pattern.names_a_file
        rules += rules_for(paths, gap, "/" if anywhere else ".")
        if not (anywhere or gap.pattern.in_home):
            yield limit(f"{gap.pattern.text}: denied only below the folder that it starts in")
    yield from versioned(settings.named("system").append(_DENY, *rules))
    if split_by_start(settings.view, paths)[0]:
        yield limit("no managed file reaches its search: each repository needs a .qwenignore")
    yield limit(f"{_MODES}, and a repository's .env can switch safe mode on")
