"""The sandbox around the Bash tool: whether commands really run in it."""

import os
from collections.abc import Iterator

from agent_enforce.api import (
    Edit,
    Finding,
    Fix,
    Layer,
    Place,
    Role,
    Route,
    Setting,
    Status,
    changes_work,
    fails,
    limit,
    unknown,
    unsupported,
)
from agent_enforce_plugins._common.integrations.reading import items
from agent_enforce_plugins.claude_code import layers, options, sandbox_exceptions
from agent_enforce_plugins.claude_code.settings import ClaudeSettings, in_wsl

_STRICT = {options.SANDBOX: True, options.SANDBOX_OR_FAIL: True, options.SANDBOX_EXITS: False}
PROGRAMS_MISSING = "programs-missing"
_REQUIRE_IT = "set sandbox.failIfUnavailable to true"
_LONGEST_SOCKET_FOLDER = 74  # a socket's whole path has to fit into 108 bytes
_ON_LINUX = (
    "on Linux, `git add -A` fails in the sandbox, which shows placeholders such as .bashrc in the"
    " project; `git add -u` and `git add FILE` work"
)
NO_SANDBOX = unsupported(
    "it has no sandbox on native Windows", "run Claude Code under WSL 2", code="no-sandbox"
)


def state(settings: ClaudeSettings) -> list[Finding]:
    """Return the failures that keep commands out of the sandbox, or else the sandbox's limits."""
    view = settings.view
    if view.platform == "windows" and view.scope == "machine":
        return [NO_SANDBOX]
    if _is_left_out(settings):
        platforms, platform = settings.option(options.SANDBOX_PLATFORMS), _platform(settings)
        message = f"managed settings leave its sandbox off on {platform}"
        advice = f"ask an administrator to add {platform} to sandbox.enabledPlatforms"
        return [fails(message, platforms.at(), advice=advice, code="platform-left-out")]
    enabled = settings.option(options.SANDBOX)
    if enabled.value is not True:
        fix = _switch_on(settings)
        return [fails("its sandbox is off", settings.blame(enabled), fix, code="sandbox-off")]
    findings = list(_excluded_commands(settings))
    findings += _where_it_cannot_start(settings)
    if settings.value(options.SANDBOX_EXITS) is not False:
        message = "the model may ask to run a command outside the sandbox"
        findings.append(limit(message, route=Route.SHELL, code="sandbox-exit"))
    return findings


def _where_it_cannot_start(settings: ClaudeSettings) -> Iterator[Finding]:
    required, places = (
        settings.value(options.SANDBOX_OR_FAIL),
        settings.option(options.SANDBOX).at(),
    )
    advice = "install bubblewrap and socat"
    if _lacks_programs(settings) and required:
        message = "bwrap or socat is missing, so Claude Code does not start"
        yield unknown(message, advice, places=places, code="does-not-start")
    elif _lacks_programs(settings):
        message = "bwrap or socat is missing, so commands run without the sandbox"
        yield fails(message, places, advice=advice, code=PROGRAMS_MISSING)
    elif not required and (certificate := _own_certificate(settings)):
        message = "if its sandbox cannot load this certificate and its key, commands run without it"
        yield unknown(message, _REQUIRE_IT, places=certificate, code="sandbox-certificate")
    elif not required and (variable := _unfit_temporary_folder(settings)):
        name = variable.key[-1]
        message = f"{name} is too long or missing, so commands may run without its sandbox"
        advice = f"set {name} to a folder with a short path, or {_REQUIRE_IT}"
        yield unknown(message, advice, places=variable.at(), code="sandbox-sockets")
    elif not required:
        message = "where the sandbox cannot start, commands run without it"
        yield limit(message, route=Route.SHELL, code="sandbox-optional")


def _own_certificate(settings: ClaudeSettings) -> list[Place]:
    """Return where a certificate or a key is named for the sandbox's proxy."""
    table = ("sandbox", "network", "tlsTerminate")
    named = (settings.get(*table, name) for name in ("caCertPath", "caKeyPath"))
    return [place for each in named if each.value for place in each.at()]


def _unfit_temporary_folder(settings: ClaudeSettings) -> Setting | None:
    """Return the variable that names a folder in which the sandbox cannot make its sockets."""
    view, variables = settings.view, map(settings.variable, ("TMPDIR", "TMP", "TEMP"))
    variable = next((each for each in variables if each.value), None)
    if variable is None or (view.installed and view.platform != "linux"):
        return None
    if len(os.fsencode(str(variable.value).rstrip("/"))) > _LONGEST_SOCKET_FOLDER:
        return variable
    # It makes a missing folder only if its other temporary files go there too.
    if view.installed and settings.variable("CLAUDE_CODE_TMPDIR").value:
        return None if view.is_folder(settings.path(str(variable.value))) else variable
    return None


def obstacle(findings: list[Finding]) -> Finding | None:
    """Return the first of these findings by which a command runs outside the sandbox."""
    return next((e for e in findings if e.status in (Status.FAIL, Status.UNSUPPORTED)), None)


def is_on(settings: ClaudeSettings) -> bool:
    return settings.value(options.SANDBOX) is True and not _is_left_out(settings)


def is_available(settings: ClaudeSettings) -> bool:
    view = settings.view
    return not (view.installed and view.platform == "windows") and not _lacks_programs(settings)


def _platform(settings: ClaudeSettings) -> str:
    return "wsl" if in_wsl(settings.view) else settings.view.platform


def _is_left_out(settings: ClaudeSettings) -> bool:
    platforms = settings.value(options.SANDBOX_PLATFORMS)
    return isinstance(platforms, list) and _platform(settings) not in platforms


def _lacks_programs(settings: ClaudeSettings) -> bool:
    view, named = settings.view, settings.value(options.SOCAT)
    if not view.installed or view.platform != "linux":
        return False
    no_socat = not view.is_program(settings.path(str(named))) if named else view.lacks("socat")
    return no_socat or view.lacks("bwrap")


def _needed_programs(settings: ClaudeSettings) -> tuple[str, ...]:
    machine = layers.here_and_on_this_machine(settings)[-1]
    return ("bwrap", "socat") if _lacks_programs(machine) else ()


def _switch_on(settings: ClaudeSettings) -> Fix | None:
    target = settings.target(settings.option(options.SANDBOX).layer)
    if target is None or not settings.assign_option(options.SANDBOX, True):
        return None
    wanted = {each: value for each, value in _STRICT.items() if settings.value(each) != value}
    consequences = [
        "no command may run outside the sandbox",
        "Claude Code does not start on native Windows, or on Linux without bwrap and socat",
        _ON_LINUX,
        "`git diff` and `git add` fail in the sandbox if git tracks a file that a rule denies",
    ]
    seen = layers.here_and_on_this_machine(settings)
    if any(each.value(options.UNASKED_IN_SANDBOX) for each in seen):
        consequences.append("commands run without a prompt, as autoAllowBashIfSandboxed says")
    edits = [edit for each in wanted for edit in settings.assign_option(each, wanted[each])]
    exceptions = sandbox_exceptions.negated_by_rules(settings)
    edits += sandbox_exceptions.openings(settings, target, exceptions, switching_on=True)
    fix = Fix("switch the sandbox on", edits, needs=_needed_programs(settings))
    return fix.made_unsafe(*consequences)


def _excluded_commands(settings: ClaudeSettings) -> Iterator[Finding]:
    key = options.EXCLUDED_COMMANDS.key
    files = [entry.layer for entry in settings.per_layer(*key) if entry.value and entry.layer]
    if settings.value(options.MANAGED_EXCLUSIONS_ONLY):
        files = [layer for layer in files if layer.name == "managed"]
    if files:
        removable = all(map(settings.view.may_write, files))
        removals = [layer.remove(key) for layer in files] if removable else []
        fix = Fix("remove sandbox.excludedCommands", removals)
        yield fails(
            "some commands run outside its sandbox",
            [each.at(*key) for each in files],
            fix.made_unsafe(*map(_loss_of_exclusions, files)),
            code="excluded-commands",
        )


def _loss_of_exclusions(layer: Layer) -> str:
    # Only the programs are named, since an argument may be a secret.
    listed = items(layer.get(*options.EXCLUDED_COMMANDS.key))
    programs = dict.fromkeys(str(each).strip().partition(" ")[0] for each in listed)
    where = "in every project" if layer.role is Role.USER else "in this repository"
    return f"{where}, the sandbox no longer spares {', '.join(programs)}, which may fail in it"


def lock_on(settings: ClaudeSettings) -> Iterator[Edit | Finding]:
    for option, value in {**_STRICT, options.MANAGED_EXCLUSIONS_ONLY: True}.items():
        yield settings.managed_file.set(option.key, value)
    yield changes_work(
        "every command on every machine runs in the sandbox, with no way out: it writes only in the"
        " project, and needs approval for each host",
        code="sandbox-forced",
    )
    if settings.view.platform == "linux":
        message = "the sandbox needs bwrap and socat; without them Claude Code does not start"
        yield changes_work(message, code="needs-programs")
        yield changes_work(_ON_LINUX, code="placeholders")
