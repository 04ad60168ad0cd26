"""OpenCode. Its two lines, V1 and V2, share one command and the same files."""

from agent_enforce.api import Signs, Tool, deferred, hookimpl

FILES = ("opencode.json", "opencode.jsonc")
_AGENT_FOLDERS = ("agent/", "agents/", "mode/", "modes/")

OPENCODE = Tool(
    id="opencode",
    name="OpenCode",
    proven=("1.19.5", "2.2.5"),
    evidence="macOS, Windows and MDM rest on its source and docs",
    signs=Signs(
        repository=(*FILES, ".opencode"),
        nested=(*FILES, *(f".opencode/{name}" for name in (*FILES, *_AGENT_FOLDERS))),
        home=(".config/opencode", ".opencode", ".local/share/opencode"),
        commands=("opencode",),
        variables=("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"),
        packages=("opencode-ai", "@opencode/cli"),
    ),
    load=deferred(f"{__name__}.layers", "load"),
    package=__name__,
    around=deferred(f"{__name__}.layers", "on_both_lines"),
)


@hookimpl
def enforce_tools() -> list[Tool]:
    return [OPENCODE]
