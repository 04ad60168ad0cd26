"""The settings that the checks read. The catalogue says which variables a repository can set."""

from typing import Any

from agent_enforce.api import Option, options_in

_MANAGED = ("managed",)
_NO_REPOSITORY = ("user", "managed")
_WORDS = {
    **dict.fromkeys(("1", "true", "yes", "on"), True),
    **dict.fromkeys(("0", "false", "no", "off"), False),
}


def switch(value: Any) -> bool | None:
    """Return a variable as Claude Code reads it: on, off, or neither."""
    while isinstance(value, list) and len(value) == 1:  # JavaScript's String() unwraps these
        value = value[0]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return _WORDS.get(str(value).strip().lower())


def _any_text(value: Any) -> bool:
    """Return whether a variable is set at all. "0" counts too."""
    return value not in (None, "", [], [""])


def _variable(name: str) -> Option:
    """Return the option for a variable, which the `env` block of any file can set."""
    return Option(("env", name), locked_in="managed")


def _switch(name: str) -> Option:
    return _variable(name)._replace(interpret=switch)


def _presence(name: str) -> Option:
    return _variable(name)._replace(interpret=_any_text)


def _lock(*key: str) -> Option:
    return Option(key, default=False, layers=_MANAGED, locked_in="managed")


SAFE_MODE = _switch("CLAUDE_CODE_SAFE_MODE")
BARE_MODE = _switch("CLAUDE_CODE_SIMPLE")

AUTO_MEMORY = Option(("autoMemoryEnabled",), default=True, locked_in="managed")
NO_AUTO_MEMORY = _switch("CLAUDE_CODE_DISABLE_AUTO_MEMORY")
MEMORY_FOLDER = Option(("autoMemoryDirectory",), locked_in="managed")
MEMORY_OVERRIDE = _variable("CLAUDE_COWORK_MEMORY_PATH_OVERRIDE")
MEMORY_BASE = _variable("CLAUDE_CODE_REMOTE_MEMORY_DIR")
MEMORY_STORES = _variable("CLAUDE_MEMORY_STORES")

DENY_RULES = Option(("permissions", "deny"))
ALLOW_RULES = Option(("permissions", "allow"))
MANAGED_RULES_ONLY = _lock("allowManagedPermissionRulesOnly")
BLOCK_OUTSIDE_READS = Option(("permissions", "blockReadsOutsideWorkingDirectories"), default=False)
MORE_FOLDERS = Option(("permissions", "additionalDirectories"))

MODE = Option(("permissions", "defaultMode"), default="auto")
NO_BYPASS = Option(("permissions", "disableBypassPermissionsMode"))
NO_AUTO_MODE = Option(("permissions", "disableAutoMode"), aliases=(("disableAutoMode",),))
AUTO_MODE_IN_PLAN = Option(
    ("useAutoModeDuringPlan",), default=True, layers=("user", "local", "managed")
)
ALL_PROJECT_SERVERS = Option(("enableAllProjectMcpServers",))
STARTED_BY, THE_ACTION = "CLAUDE_CODE_ENTRYPOINT", "claude-code-github-action"

SANDBOX = Option(("sandbox", "enabled"), default=False, locked_in="managed")
SANDBOX_OR_FAIL = Option(("sandbox", "failIfUnavailable"), default=False, locked_in="managed")
SANDBOX_EXITS = Option(("sandbox", "allowUnsandboxedCommands"), default=True, locked_in="managed")
UNASKED_IN_SANDBOX = Option(("sandbox", "autoAllowBashIfSandboxed"))
SANDBOX_PLATFORMS = Option(("sandbox", "enabledPlatforms"), layers=_MANAGED)
SOCAT = Option(("sandbox", "socatPath"), layers=_MANAGED)
EXCLUDED_COMMANDS = Option(("sandbox", "excludedCommands"))
MANAGED_EXCLUSIONS_ONLY = _lock("sandbox", "allowManagedExcludedCommandsOnly")
MANAGED_DOMAINS_ONLY = _lock("sandbox", "network", "allowManagedDomainsOnly")
SOCKETS = Option(("sandbox", "network", "allowUnixSockets"))
ALL_SOCKETS = Option(("sandbox", "network", "allowAllUnixSockets"), default=False)
FILES_UNGUARDED = Option(
    ("sandbox", "filesystem", "disabled"), default=False, layers=_NO_REPOSITORY, locked_in="managed"
)
CLOSED_PATHS = Option(("sandbox", "filesystem", "deny"))
UNREADABLE_PATHS = Option(("sandbox", "filesystem", "denyRead"))
READABLE_PATHS = Option(("sandbox", "filesystem", "allowRead"))
WRITABLE_PATHS = Option(("sandbox", "filesystem", "allowWrite"))
OPEN_PATHS = Option(("sandbox", "filesystem", "allow"))
MANAGED_READS_ONLY = _lock("sandbox", "filesystem", "allowManagedReadPathsOnly")
PRESET = Option(("sandbox", "credentials", "preset"), default="standard", layers=_NO_REPOSITORY)
CREDENTIAL_FILES = Option(("sandbox", "credentials", "files"))
CREDENTIAL_VARIABLES = Option(("sandbox", "credentials", "envVars"))
SCRUB = _switch("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB")
SHELL = _variable("CLAUDE_CODE_SHELL")
SHELL_SCRIPT = _variable("CLAUDE_ENV_FILE")

NO_HISTORY = _switch("CLAUDE_CODE_SKIP_PROMPT_HISTORY")
RETENTION = Option(("cleanupPeriodDays",), default=30, locked_in="managed")
SNAPSHOTS = Option(("fileCheckpointingEnabled",), default=True)
NO_SNAPSHOTS = _switch("CLAUDE_CODE_DISABLE_FILE_CHECKPOINTING")
SDK_SNAPSHOTS = _switch("CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING")
PLANS_FOLDER = Option(("plansDirectory",))
DEBUG_LOGS = _variable("CLAUDE_CODE_DEBUG_LOGS_DIR")

NO_OPTIONAL_TRAFFIC = _presence("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
NO_STATISTICS = _presence("DISABLE_TELEMETRY")
NO_ERROR_REPORTS = _presence("DISABLE_ERROR_REPORTING")
NO_TRACKING = _switch("DO_NOT_TRACK")
TELEMETRY = _switch("CLAUDE_CODE_ENABLE_TELEMETRY")
TRACING = _switch("ENABLE_BETA_TRACING_DETAILED")
TRACING_ENDPOINT = _presence("BETA_TRACING_ENDPOINT")
LOG_RESPONSES = _variable("OTEL_LOG_ASSISTANT_RESPONSES")
LOG_BODIES = _variable("OTEL_LOG_RAW_API_BODIES")
LOG_SYSTEM_PROMPTS = _variable("OTEL_LOG_SYSTEM_PROMPTS")
LOG_TOOL_CONTENT = _variable("OTEL_LOG_TOOL_CONTENT")
LOG_TOOL_DETAILS = _variable("OTEL_LOG_TOOL_DETAILS")
LOG_PROMPTS = _variable("OTEL_LOG_USER_PROMPTS")
MIRROR = Option(("autoUploadSessions",), locked_in="managed")
REMOTE_CONTROL = Option(("remoteControlAtStartup",), locked_in="managed")
NO_REMOTE_CONTROL = Option(("disableRemoteControl",), default=False)

PROVIDERS = Option(("allowedProviders",), layers=_MANAGED)
GATEWAY = Option(("forceLoginGatewayUrl",), layers=_NO_REPOSITORY)

NO_INSTRUCTIONS = _switch("CLAUDE_CODE_DISABLE_CLAUDE_MDS")
EXCLUDED_INSTRUCTIONS = Option(("claudeMdExcludes",))
MANAGED_INSTRUCTIONS = Option(("claudeMd",), layers=_MANAGED)
PLUGIN_OPTIONS = Option(("pluginConfigs",), layers=_NO_REPOSITORY)
OUTPUT_STYLE = Option(("outputStyle",))

NO_HOOKS = Option(("disableAllHooks",), default=False)
MANAGED_HOOKS_ONLY = _lock("allowManagedHooksOnly")
HOOK_ADDRESSES = Option(("allowedHttpHookUrls",))
ALLOWED_SERVERS = Option(("allowedMcpServers",))
DENIED_SERVERS = Option(("deniedMcpServers",))
REFUSED_PROJECT_SERVERS = Option(("disabledMcpjsonServers",))
MANAGED_SERVERS = Option(("managedMcpServers",), layers=_MANAGED)
MANAGED_ALLOWLIST_ONLY = _lock("allowManagedMcpServersOnly")
NO_LOCAL_SERVERS = _lock("disableLocalMcpServers")
ONLY_FROM_PLUGINS = _lock("strictPluginOnlyCustomization")
ALLOWED_MARKETPLACES = Option(
    ("strictKnownMarketplaces",), aliases=(("allowedMarketplaces",),), layers=_MANAGED
)
ACCOUNT_PLUGINS = Option(
    ("syncClaudeAiPlugins",), default=True, layers=("user", "local", "managed")
)
PLUGINS_HOME = _variable("CLAUDE_CODE_PLUGIN_CACHE_DIR")
PLUGIN_FOLDERS = _variable("CLAUDE_CODE_PLUGIN_DIRS")

ALL = options_in(globals())
