"""Gemini CLI."""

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


@hookimpl
def enforce_tools() -> list[Tool]:
    with deferred_imports(__name__):
        from agent_enforce_plugins.gemini_cli import (
            approvals,
            automation,
            behaviour,
            deny_read,
            driver,
            guard,
            hide_env,
            home,
            instructions,
            integrations,
            layers,
            memory,
            memory_scope,
            options,
            outbound,
            overrides,
            providers,
            stores,
            traces,
            transcripts,
        )
    tool = Tool(
        id="gemini-cli",
        name="Gemini CLI",
        proven=("0.72.0",),
        evidence="macOS and Windows rest on its source",
        tried_locks=("approvals", "deny-read", "hide-env"),
        signs=Signs(
            repository=(".gemini", ".geminiignore", "GEMINI.md"),
            local=(".gemini/.env",),
            nested=(".gemini/settings.json", ".gemini/.env"),
            home=(".gemini",),
            plugin_manifests=("gemini-extension.json",),
            commands=("gemini",),
            variables=("GEMINI_CLI_HOME",),
            packages=("@google/gemini-cli",),
            actions=("google-github-actions/run-gemini-cli",),
        ),
        load=layers.load,
        automation=automation.AUTOMATION,
        options=options.ALL,
        overrides=overrides.overrides,
        catalogue=Path(__file__).with_name("inputs.json"),
        wrap_check=layers.with_launch_limits,
        controls=[
            APPROVALS.checked(approvals.check, approvals.lock),
            DENY_READ.checked(deny_read.check, deny_read.lock),
            HIDE_ENV.checked(hide_env.check, hide_env.lock),
            INTEGRATIONS.locked(integrations.lock),
            MEMORY.checked(memory.check, memory.lock),
            MEMORY_SCOPE.checked(memory_scope.check, memory_scope.lock),
            OUTBOUND.checked(outbound.check, outbound.lock),
            PROVIDERS.checked(providers.check, providers.lock),
            TRANSCRIPTS.checked(transcripts.check, transcripts.lock),
        ],
        instructions=instructions.files,
        integrations=integrations.entries,
        stores=stores.stores,
        traces=traces.traces,
        records=Records(
            time=("timestamp",),
            folder_files=(("tmp/*", ".project_root"), ("history/*", ".project_root")),
        ),
        sends=outbound.sends,
        driver=driver.Driver,
        home=home.HOME,
        prompt_hook=guard.HOOK,
        behaviour=behaviour.of,
    )
    return [tool]
