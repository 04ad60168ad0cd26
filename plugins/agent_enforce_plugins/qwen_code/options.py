"""The settings of Qwen Code that a check reads, besides those that it shares with Gemini CLI."""

from agent_enforce.api import Option, options_in
from agent_enforce_plugins._common.gemini_family import options as shared
from agent_enforce_plugins._common.gemini_family.options import switch, text

_FILTERING = ("context", "fileFiltering")


def _team_switch(key: str, variable: str) -> Option:
    option = switch("memory", key, default=False, variable=variable)
    return option._replace(from_variable={"0": False, "1": True}.get)


FOLDER_TRUST = shared.folder_trust(default=False)
WHOLE_SANDBOX = shared.whole_sandbox("QWEN_SANDBOX")
EXECUTION_SANDBOX = Option(("tools", "executionSandbox"), layers=shared.NOT_THE_WORKSPACE)

AUTO_MEMORY = switch("memory", "enableManagedAutoMemory", default=True)
AUTO_SKILL = switch("memory", "enableAutoSkill", default=False)
TEAM_MEMORY = _team_switch("enableTeamMemory", "QWEN_CODE_MEMORY_TEAM")
TEAM_SYNC = _team_switch("enableTeamMemorySync", "QWEN_CODE_MEMORY_TEAM_SYNC")
MEM0 = Option(("memory", "mem0"), layers=shared.NOT_THE_WORKSPACE)
SESSION_MESSAGES = switch("agents", "crossSessionMessaging", default=True)

FILE_NAMES = shared.FILE_NAMES._replace(default=["QWEN.md", "AGENTS.md"])
LOAD_FROM_INCLUDED = switch("context", "loadFromIncludeDirectories", default=False)
OUTPUT_STYLE = Option(("general", "outputStyle"))
DISABLED_SKILLS = Option(("skills", "disabled"))
DISABLED_SKILL_LEVELS = Option(("skills", "disabledLevels"))
SKILL_FOLDERS = Option(("skills", "directories"))

ALLOW_RULES = Option(("permissions", "allow"))
MODE = Option(("tools", "approvalMode"), default="auto", locked_in="system")
ALLOWED_TOOLS = Option(("tools", "allowed"))
ASK_RULES = Option(("permissions", "ask"))
DENY_RULES = Option(("permissions", "deny"), locked_in="system")
DISABLED_TOOLS = Option(("tools", "disabled"))
RESPECT_GITIGNORE = switch(*_FILTERING, "respectGitIgnore", default=True)
RESPECT_OWN_IGNORE = switch(*_FILTERING, "respectQwenIgnore", default=True)
CUSTOM_IGNORE_FILES = Option(
    (*_FILTERING, "customIgnoreFiles"), default=[".agentignore", ".aiignore"]
)
OWN_RIPGREP = switch("tools", "useBuiltinRipgrep", default=True)

RECORDING = switch("general", "chatRecording", default=True)
CLEAN_UP_DAYS = Option(("general", "cleanupPeriodDays"), default=30)
REQUEST_LOG = switch("model", "enableOpenAILogging", default=False)
REQUEST_LOG_FOLDER = Option(("model", "openAILoggingDir"))
REQUEST_LOG_DAYS = Option(("model", "openAILogRetentionDays"), default=7)
EVENT_FILE = Option(("dualOutput", "jsonFile"))
RUNTIME_FOLDER = Option(
    ("advanced", "runtimeOutputDir"),
    variable="QWEN_RUNTIME_DIR",
    from_variable=lambda folder: folder or None,
)

STATISTICS = switch(
    "privacy", "usageStatisticsEnabled", default=True, variable="QWEN_USAGE_STATISTICS_ENABLED"
)
TELEMETRY = switch("telemetry", "enabled", default=False, variable="QWEN_TELEMETRY_ENABLED")
TELEMETRY_FILE = text("telemetry", "outfile", variable="QWEN_TELEMETRY_OUTFILE")
LOG_PROMPTS = switch("telemetry", "logPrompts", default=True, variable="QWEN_TELEMETRY_LOG_PROMPTS")
SENSITIVE_SPANS = switch(
    "telemetry",
    "includeSensitiveSpanAttributes",
    default=False,
    variable="QWEN_TELEMETRY_INCLUDE_SENSITIVE_SPAN_ATTRIBUTES",
)
PUBLISHER = Option(("artifact", "publisher"), default="local", locked_in="system")

HOOKS_OFF = Option(("disableAllHooks",), default=False, locked_in="system")
STATUS_LINE = Option(("ui", "statusLine"))

ALL = [each for each in shared.ALL if each.key != FILE_NAMES.key] + options_in(globals())
