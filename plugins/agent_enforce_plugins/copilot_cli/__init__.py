"""GitHub Copilot CLI."""

from pathlib import Path

from agent_enforce.api import (
    APPROVALS,
    DENY_READ,
    HIDE_ENV,
    INTEGRATIONS,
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

CATALOGUE = Path(__file__).with_name("inputs.json")


@hookimpl
def enforce_tools() -> list[Tool]:
    with deferred_imports(__name__):
        from agent_enforce_plugins.copilot_cli import (
            approvals,
            automation,
            deny_read,
            driver,
            guard,
            hide_env,
            home,
            instructions,
            integrations,
            layers,
            mdm,
            memory,
            memory_scope,
            options,
            outbound,
            overrides,
            providers,
            read_lock,
            sandbox,
            stores,
            traces,
        )
    tool = Tool(
        id="copilot-cli",
        name="Copilot CLI",
        proven=("1.0.102",),
        evidence="macOS, Windows and all that needs an account rest on its docs and source",
        tried_locks=("approvals", "deny-read", "guard", "integrations"),
        signs=Signs(
            repository=(
                ".github/agents",
                ".github/copilot",
                ".github/copilot-instructions.md",
                ".github/extensions",
                ".github/hooks",
                ".github/instructions",
                ".github/lsp.json",
                ".github/mcp.json",
                ".github/skills",
                ".github/workflows/copilot-setup-steps.yml",
            ),
            local=(".github/copilot/settings.local.json",),
            mentions=((".github/workflows/*", "--enable-memory"),),
            borrowed=(".mcp.json",),
            home=(".copilot",),
            plugin_manifests=(".plugin/plugin.json", ".github/plugin/plugin.json"),
            marketplaces=(".github/plugin/marketplace.json",),
            commands=("copilot",),
            variables=("COPILOT_HOME",),
            packages=("@github/copilot",),
        ),
        load=layers.load,
        automation=automation.AUTOMATION,
        controls=[
            APPROVALS.checked(approvals.check, approvals.lock),
            DENY_READ.checked(deny_read.check, read_lock.lock),
            HIDE_ENV.checked(hide_env.check, hide_env.lock),
            INTEGRATIONS.locked(integrations.lock),
            MEMORY.checked(memory.check, memory.lock),
            MEMORY_SCOPE.checked(memory_scope.check, memory.lock),
            OUTBOUND.checked(outbound.check, outbound.lock),
            PROVIDERS.checked(providers.check, providers.lock),
            TRANSCRIPTS.unsupported(
                "it keeps every session, and has no setting that stops or expires them",
                "delete session-state/ and session-store.db in its folder on a schedule",
            ),
        ],
        options=options.ALL,
        catalogue=CATALOGUE,
        overrides=overrides.overrides,
        instructions=instructions.files,
        integrations=integrations.entries,
        stores=stores.stores,
        traces=traces.traces,
        records=Records(
            folder=("data.context.cwd", "cwd"),
            time=("timestamp", "created_at"),
            session=("session_id",),
            session_tables=("sessions",),
            folder_files=(("session-state/*", "events.jsonl"),),
        ),
        sends=outbound.sends,
        behaviour=sandbox.behaviour,
        driver=driver.Driver,
        home=home.HOME,
        profile=mdm.profile,
        prompt_hook=guard.HOOK,
    )
    return [tool]
