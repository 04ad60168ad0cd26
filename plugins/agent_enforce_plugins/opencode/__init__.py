"""OpenCode. Its two lines, V1 and V2, share one command and the same files."""

from pathlib import Path

from agent_enforce.api import (
    APPROVALS,
    DENY_READ,
    HIDE_ENV,
    MEMORY,
    MEMORY_SCOPE,
    OUTBOUND,
    PROVIDERS,
    TRANSCRIPTS,
    Records,
    Signs,
    Tool,
    deferred_imports,
    hookimpl,
)

FILES = ("opencode.json", "opencode.jsonc")
OWN_PLUGINS = "enforce.*"
"""In V2's `plugins` this keeps the guard switched on. Unlike an id, it can name no package."""
TEXT_SECTIONS = ("agent", "agents", "mode", "command", "commands", "reference", "references")
"""The sections of the settings whose entries hold text that reaches the prompt."""


@hookimpl
def enforce_tools() -> list[Tool]:
    with deferred_imports(__name__):
        from agent_enforce_plugins.opencode import (
            approvals,
            automation,
            behaviour,
            both_lines,
            deny_read,
            driver,
            guard,
            home,
            instructions,
            integrations,
            layers,
            memory,
            options,
            outbound,
            overrides,
            providers,
            rollout,
            stores,
            traces,
        )
    tool = Tool(
        id="opencode",
        name="OpenCode",
        proven=("1.19.5", "2.2.5"),
        evidence="macOS, Windows and MDM rest on its source and docs",
        tried_locks=("approvals", "deny-read", "guard", "providers"),
        signs=Signs(
            repository=(*FILES, ".opencode"),
            nested=(*FILES, *(f".opencode/{name}" for name in FILES), ".opencode/"),
            home=(".config/opencode", ".opencode", ".local/share/opencode"),
            commands=("opencode",),
            variables=("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"),
            packages=("opencode-ai", "@opencode/cli"),
            actions=("anomalyco/opencode/github", "sst/opencode/github"),
        ),
        load=layers.load,
        automation=automation.AUTOMATION,
        wrap_check=both_lines.on_both_lines,
        options=options.ALL,
        overrides=overrides.overrides,
        catalogue=Path(__file__).with_name("inputs.json"),
        controls=[
            APPROVALS.checked(approvals.check, approvals.lock),
            DENY_READ.checked(deny_read.check, deny_read.lock),
            HIDE_ENV.unsupported(
                "it has no filter: its shell and its local MCP servers get every variable",
                "start it without them (env -u NAME opencode); denying `env` still leaves"
                " `echo $NAME`",
            ),
            MEMORY.checked(memory.check),
            MEMORY_SCOPE.checked(memory.check),
            OUTBOUND.checked(outbound.check, outbound.lock),
            PROVIDERS.checked(providers.check, providers.lock),
            TRANSCRIPTS.unsupported(
                "it keeps every session, with tool output unredacted, and no setting limits that",
                "delete old sessions on a schedule (opencode session delete), or point"
                " XDG_DATA_HOME at a folder that is wiped",
            ),
        ],
        instructions=instructions.files,
        instruction_keys=TEXT_SECTIONS,
        integrations=integrations.entries,
        stores=stores.stores,
        traces=traces.traces,
        records=Records(
            folder=("directory",),
            time=("time_created",),
            session=("session_id", "aggregate_id"),
            session_tables=("session", "session_v2"),
        ),
        sends=outbound.sends,
        behaviour=behaviour.behaviour,
        driver=driver.Driver,
        home=home.HOME,
        profile=rollout.profile,
        prompt_hook=guard.HOOK,
    )
    return [tool]
