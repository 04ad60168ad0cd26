"""The settings of Gemini CLI that a check reads, besides those that it shares with Qwen Code."""

from agent_enforce.api import Option, options_in
from agent_enforce_plugins._common.gemini_family import options as shared
from agent_enforce_plugins._common.gemini_family.options import switch, text

_FILTERING = ("context", "fileFiltering")
_REDACTION = ("security", "environmentVariableRedaction")
_RETENTION = ("general", "sessionRetention")

FOLDER_TRUST = shared.folder_trust(default=True)
IGNORE_LOCAL_DOTENV = switch("advanced", "ignoreLocalEnv", default=False)
WHOLE_SANDBOX = shared.whole_sandbox("GEMINI_SANDBOX")

AUTO_MEMORY = switch("experimental", "autoMemory", default=False)
BOUNDARY_MARKERS = Option(("context", "memoryBoundaryMarkers"), default=[".git"])
IMPORT_FORMAT = Option(("context", "importFormat"))

RESPECT_OWN_IGNORE = switch(*_FILTERING, "respectGeminiIgnore", default=True)
RESPECT_GITIGNORE = switch(*_FILTERING, "respectGitIgnore", default=True)
CUSTOM_IGNORE_FILES = Option((*_FILTERING, "customIgnoreFilePaths"))
TOOL_SANDBOX = switch("security", "toolSandboxing", default=False)

POLICY_PATHS = Option(("policyPaths",))
ADMIN_POLICY_PATHS = Option(("adminPolicyPaths",))
ALLOWED_TOOLS = Option(("tools", "allowed"))
CORE_TOOLS = Option(("tools", "core"))
CONFIRMED_TOOLS = Option(("tools", "confirmationRequired"))
NO_YOLO = switch("security", "disableYoloMode", default=False)
PLAN_MODE = switch("general", "plan", "enabled", default=True)
START_MODE = Option(("general", "defaultApprovalMode"), default="default")
HEADLESS_TRUST = switch("mcp", "autoAllowInHeadless", default=False)

REDACTION = switch(*_REDACTION, "enabled", default=False)
ALLOWED_VARIABLES = Option((*_REDACTION, "allowed"))
BLOCKED_VARIABLES = Option((*_REDACTION, "blocked"))

CLEAN_UP = Option((*_RETENTION, "enabled"), default=True, locked_in="system")
MAX_AGE = Option((*_RETENTION, "maxAge"), default="30d", locked_in="system")
MIN_RETENTION = Option((*_RETENTION, "minRetention"), default="1d", locked_in="system")
MAX_COUNT = Option((*_RETENTION, "maxCount"))
CHECKPOINTS = switch("general", "checkpointing", "enabled", default=False)

STATISTICS = switch("privacy", "usageStatisticsEnabled", default=True)
TELEMETRY = switch("telemetry", "enabled", default=False, variable="GEMINI_TELEMETRY_ENABLED")
TELEMETRY_FILE = text("telemetry", "outfile", variable="GEMINI_TELEMETRY_OUTFILE")
TELEMETRY_TARGET = text("telemetry", "target", variable="GEMINI_TELEMETRY_TARGET")
USE_COLLECTOR = switch(
    "telemetry", "useCollector", default=False, variable="GEMINI_TELEMETRY_USE_COLLECTOR"
)
LOG_PROMPTS = switch(
    "telemetry", "logPrompts", default=True, variable="GEMINI_TELEMETRY_LOG_PROMPTS"
)

HOOKS_ON = Option(("hooksConfig", "enabled"), default=True, locked_in="system")
DISABLED_HOOKS = Option(("hooksConfig", "disabled"))
SUBAGENTS = switch("experimental", "enableAgents", default=True)
SUBAGENT_OVERRIDES = Option(("agents", "overrides"))

ALL = shared.ALL + options_in(globals())
