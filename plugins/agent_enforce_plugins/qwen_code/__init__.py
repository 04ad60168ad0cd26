"""Qwen Code."""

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
        from agent_enforce_plugins.qwen_code import (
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
        id="qwen-code",
        name="Qwen Code",
        proven=("0.24.4",),
        evidence="macOS and Windows rest on its source, and Mem0 on the docs of a later release",
        tried_locks=("approvals", "deny-read", "guard", "integrations", "memory", "providers"),
        signs=Signs(
            repository=(".qwen", ".qwenignore", "QWEN.md"),
            local=(".qwen/.env", ".qwen/QWEN.local.md"),
            nested=(".qwen/settings.json", ".qwen/.env"),
            home=(".qwen",),
            plugin_manifests=("qwen-extension.json",),
            commands=("qwen",),
            variables=("QWEN_HOME",),
            packages=("@qwen-code/qwen-code",),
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
            HIDE_ENV.checked(hide_env.check),
            INTEGRATIONS.locked(integrations.lock),
            MEMORY.checked(memory.check, memory.lock),
            MEMORY_SCOPE.checked(memory_scope.check, memory_scope.lock),
            OUTBOUND.checked(outbound.check, outbound.lock),
            PROVIDERS.checked(providers.check, providers.lock),
            TRANSCRIPTS.checked(transcripts.check, transcripts.lock),
        ],
        instructions=instructions.files,
        instruction_keys=(
            "general.outputLanguage",
            "model.name",
            "permissions.autoMode.environment",
            "permissions.autoMode.hints",
        ),
        integrations=integrations.entries,
        stores=stores.stores,
        traces=traces.traces,
        records=Records(
            folder=("cwd",),
            time=("timestamp",),
            session=("sessionId",),
            folder_files=(("chats/*.jsonl", ""), ("projects/*", "chats/*.jsonl")),
        ),
        sends=outbound.sends,
        driver=driver.Driver,
        home=home.HOME,
        prompt_hook=guard.HOOK,
        behaviour=behaviour.of,
    )
    return [tool]
