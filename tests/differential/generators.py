"""For each tool, a mix of layers, variables, trust and spellings, both right and nearly right."""

import json

from .setups import Setup

_TRUTHS = [False, False, False, False, True, "false", 0, None]


def claude_code(s):
    user = "home/.claude/settings.json"
    managed = "etc/claude-code/managed-settings.json"
    layers = [user, managed, "etc/claude-code/managed-settings.d/10-team.json"]
    layers += ["repo/.claude/settings.json", "repo/.claude/settings.local.json"] * 2
    layers += ["repo/sub/.claude/settings.json", "repo/sub/.claude/settings.local.json"]
    if s.maybe(0.1):
        s.env["CLAUDE_CONFIG_DIR"] = "{REPO}/../home/other"
        layers.append("home/other/settings.json")

    def variable(name, values):
        place, value = s.choice([None, None, "home/.claude.json", *layers]), s.choice(values)
        s.put(place, ("env", name), value) if place else s.env.update({name: str(value)})

    def sandbox():
        for layer in s.some(layers):
            s.put(layer, "sandbox.enabled", s.maybe(0.85))
        if s.maybe(0.15):
            s.put(s.choice(layers), "sandbox.excludedCommands", [s.choice(["sh *", "printenv *"])])
        if s.maybe(0.2):
            s.put(s.choice(layers), "sandbox.allowUnsandboxedCommands", False)

    kind = s.choice(["memory", "read", "read", "shell", "env"])
    if kind == "memory":
        for layer in s.some(layers, 3):
            s.put(layer, "autoMemoryEnabled", s.choice(_TRUTHS))
        for _ in range(s.choice([0, 0, 1, 2])):
            variable("CLAUDE_CODE_DISABLE_AUTO_MEMORY", ["1", "0", " Yes ", "off", "", "2", 1])
        if s.maybe(0.15):
            variable(s.choice(["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"]), ["1", "0"])
    elif kind == "env":
        name = s.hide_env()
        sandbox()
        for layer in s.some(layers):
            entry = {"name": s.choice([name] * 4 + [name.swapcase()]), "mode": "deny"}
            entry |= {"mode": "mask"} if s.maybe(0.2) else {}
            s.put(layer, "sandbox.credentials.envVars", [entry])
        if s.maybe(0.3):
            s.put(s.choice(layers), ("env", name), s.choice(["", "", "CANARY_0_END"]))
        if s.maybe(0.15):
            variable("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", ["1", "0"])
    else:
        globs = s.deny_read(shell=kind == "shell")
        for layer in s.some(layers):
            forms = ["Read({})"] * 7 + ["Read(/{{REPO}}/{})", "Read(//**/{})", "Read(!{})"]
            forms += ["read({})", "Edit({})"]
            s.put(layer, "permissions.deny", [s.choice(forms).format(g) for g in s.some(globs, 3)])
        if s.maybe(0.1):
            s.put(s.choice([managed, user]), "allowManagedPermissionRulesOnly", True)
        if s.maybe(0.15):
            s.put(s.choice(layers), "permissions.allow", ["Read(**)"])
        if kind == "shell":
            sandbox()
            entries = [{"path": glob, "mode": "deny"} for glob in s.some(globs)]
            for chance, key, value in [
                (0.5, "filesystem.denyRead", s.some(globs)),
                (0.4, "credentials.files", entries),
                (0.2, "filesystem.allowRead", s.some([*globs, ".", "~/"])),
                (0.1, "filesystem.disabled", True),
                (0.1, "credentials.preset", "none"),
            ]:
                if s.maybe(chance):
                    s.put(s.choice(layers), f"sandbox.{key}", value)
    if s.maybe(0.15):
        slips = [("cleanupPeriodDays", 0), ("model", 5), ("unknownKey", 1), ("verbose", "yes")]
        slips += [("permissions.defaultMode", "manual!"), ("permissions.ask", "Bash")]
        s.put(s.choice(list(s.settings)), *s.choice(slips))


def codex(s):
    user, required = "home/.codex/config.toml", "etc/codex/requirements.toml"
    if s.maybe(0.1):
        s.env["CODEX_HOME"] = "{REPO}/../home/other"
        s.files["home/other/.keep"] = ""
        user = s.choice([user, "home/other/config.toml", "home/other/config.toml"])
    layers = [user, "repo/.codex/config.toml"] * 2 + ["repo/sub/.codex/config.toml"]
    layers += ["etc/codex/config.toml", "etc/codex/managed_config.toml"]
    if s.maybe(0.8):
        folder = s.choice(["{REPO}"] * 6 + ["{REPO}/", "{REPO}/sub", "{REPO}/.."])
        s.put(user, ("projects", folder, "trust_level"), s.choice(["trusted"] * 6 + ["untrusted"]))
    if s.maybe(0.05):
        s.put(user, "project_root_markers", s.choice([[], [".hg"], [".codex"]]))
    kind = s.choice(["memory", "read", "env"])
    if kind == "memory":
        s.put(s.choice(layers), "memories.generate_memories", s.maybe(0.15))
        keys = ["features.memories"] * 3 + ["features.memory_tool", "memories.use_memories"]
        for key in s.some([*keys, "memories.generate_memories", "memories.enabled"], 4):
            s.put(s.choice([*layers, required]), key, s.maybe(0.5))
    elif kind == "env":
        name = s.hide_env()
        globs = [name, name.swapcase(), f"*{name[-5:]}", f"{name[:4]}*", "*", name[:5], "[A-Z]*"]
        for layer in s.some(layers, 3):
            key, value = s.choice(
                [("exclude", s.some(globs)), ("filters", {s.choice(globs): "exclude"})] * 3
                + [("filters", {s.choice(globs): "include"}), ("exclude", []), ("filters", {})]
                + [("include_only", ["PATH", s.choice([*globs, "HOME"])])]
                + [("inherit", s.choice(["core", "none", "all"]))] * 2
                + [("ignore_default_excludes", False)]
                + [("set", {name: s.choice(["", "CANARY_0_END"])})]
            )
            s.put(layer, ("shell_environment_policy", key), value)
        for key in ("allow_login_shell", "features.shell_snapshot"):
            if s.maybe(0.2):
                s.put(s.choice(layers), key, False)
    else:
        globs = s.deny_read()
        # Most of these stop it from starting, which teaches little more than once.
        globs = [g for g in globs if not g.startswith((".", "/", "$")) or g[1] not in "./H"]
        globs = [g for g in globs if not g.startswith("/")]
        for layer in s.some(layers):
            profile = s.choice(["guard", "guard", "other"])
            table = ("permissions", profile, "filesystem")
            s.put(layer, "default_permissions", profile)
            s.put(layer, (*table[:2], "extends"), s.choice([":workspace", ":read-only"]))
            for glob in s.some(globs, 3):
                key = s.choice([(":workspace_roots", glob)] * 2 + [(f"{{REPO}}/{glob}",)])
                key = (glob,) if glob.startswith(("~", "{REPO}")) else key
                plain = not set(glob) & set("*?[")
                access = ["deny"] * 5 + ["none"] + ["read", "write"] * plain
                s.put(layer, (*table, *key), s.choice(access))
            if s.maybe(0.1):
                s.put(layer, (*table, "glob_scan_max_depth"), s.choice([1, 2, 8]))
        if s.maybe(0.15):
            modes = ["read-only", "workspace-write", "danger-full-access"]
            s.put(s.choice(layers), "sandbox_mode", s.choice(modes))
        if s.maybe(0.2):
            denied = [g if g[0] == "~" or s.maybe(0.2) else f"{{REPO}}/{g}" for g in s.some(globs)]
            s.put(s.choice([required] * 4 + [user]), "permissions.filesystem.deny_read", denied)


def _gemini_layers(s, name, system):
    user = f"home/.{name}/settings.json"
    layers = [user, f"repo/.{name}/settings.json"] * 2 + [f"repo/sub/.{name}/settings.json"]
    if s.maybe(0.85):
        levels = ["TRUST_FOLDER"] * 5 + ["TRUST_PARENT", "DO_NOT_TRUST"]
        folder = s.choice(["{REPO}"] * 4 + ["{REPO}/sub"])
        s.files[f"home/.{name}/trustedFolders.json"] = json.dumps({folder: s.choice(levels)})
    if s.maybe(0.25):
        s.put(user, "security.folderTrust.enabled", s.maybe(0.5))
    return [*layers, f"etc/{system}/{s.choice(['settings', 'system-defaults'])}.json"]


def _ignore_file(s, names, globs):
    lines = [s.choice(["", "", "", "", "!"]) + glob for glob in s.some(globs, 3)]
    s.files[f"repo/{s.choice(['', '', 'sub/'])}{s.choice(names)}"] = "\n".join(lines) + "\n"


def gemini_cli(s):
    layers = _gemini_layers(s, "gemini", "gemini-cli")
    kind = s.choice(["memory", "read", "read", "env", "env"])
    if kind == "memory":
        for layer in s.some(layers, 3):
            s.put(layer, "experimental.autoMemory", s.choice([*_TRUTHS, True, "off", "$UNSET"]))
    elif kind == "env":
        name, table = s.hide_env(), "security.environmentVariableRedaction"
        for layer in s.some(layers):
            s.put(layer, f"{table}.enabled", s.choice([True, True, True, "true", False]))
        for key in s.some(["blocked", "blocked", "blocked", "allowed"]):
            names = [s.choice([name, name, name.swapcase(), f"{name[:4]}*", "OTHER"])]
            s.put(s.choice(layers), f"{table}.{key}", names)
    else:
        globs = s.deny_read()
        _ignore_file(s, [".geminiignore", ".geminiignore", ".gitignore"], globs)
        if s.maybe(0.25):
            key = s.choice(["respectGeminiIgnore", "respectGitIgnore"])
            s.put(s.choice(layers), f"context.fileFiltering.{key}", False)
        if s.maybe(0.5):
            tool, pattern = s.choice(
                [("grep_search", '"no_ignore":true')] * 2
                + [(name, s.subjects[0].removeprefix("~/")) for name in ("*", "read_file")]
            )
            rule = f"[[rule]]\ntoolName = '{tool}'\nargsPattern = '{pattern}'\ndecision = 'deny'\n"
            rule += s.choice(["priority = 999\n", "priority = 999\n", "priority = 100\n", ""])
            folder = s.choice(["home/.gemini", "home/.gemini", "repo/.gemini", "etc/gemini-cli"])
            s.files[f"{folder}/policies/deny.toml"] = rule
        if s.maybe(0.2):
            slips = [("tools.allowed", ["read_file"]), ("policyPaths", [".gemini/policies"])]
            s.put(s.choice(layers), *s.choice(slips))


def qwen_code(s):
    layers = _gemini_layers(s, "qwen", "qwen-code")
    if s.maybe(0.4):
        for layer in s.some(layers, 3):
            s.put(layer, "memory.enableManagedAutoMemory", s.choice([*_TRUTHS, False, False]))
    else:
        globs = s.deny_read()
        for layer in s.some(layers):
            forms = ["Read({})"] * 5 + ["Read(/{{REPO}}/{})", "Read(//**/{})", "read_file({})"]
            key = s.choice(["permissions.deny"] * 5 + ["tools.exclude"])
            s.put(layer, key, [s.choice(forms).format(glob) for glob in s.some(globs, 3)])
        if s.maybe(0.7):
            _ignore_file(s, [".qwenignore", ".qwenignore", ".aiignore", ".gitignore"], globs)
        if s.maybe(0.2):
            slips = [("permissions", None), ("context.fileFiltering.respectQwenIgnore", False)]
            s.put(s.choice(layers), *s.choice(slips))
    if s.maybe(0.1):
        s.files[s.choice(["repo/.qwen/.env", "home/.qwen/.env"])] = "QWEN_CODE_SAFE_MODE=1\n"
    for layer in s.settings:
        if s.maybe(0.5):
            s.put(layer, "$version", 4)


def opencode(s):
    globs = s.deny_read()
    layers = ["repo/opencode.json"] * 3 + ["repo/opencode.jsonc", "repo/sub/opencode.json"]
    layers += ["repo/.opencode/opencode.json", "home/.config/opencode/opencode.json"]
    layers += ["home/.opencode/opencode.json", "etc/opencode/opencode.json"]
    for layer in s.some(layers, 3):
        chosen = [s.choice(["", "", "*", "*/"]) + glob for glob in s.some(globs, 3)]
        rules = [(glob, s.choice(["deny"] * 6 + ["ask", "allow"])) for glob in chosen]
        if s.maybe(0.25):
            rules.insert(s.randint(0, len(rules)), ("*", "allow"))
        table = s.choice(["permission"] * 5 + ["agent.build.permission"])
        s.put(layer, f"{table}.read", dict(rules))
        if s.maybe(0.1):
            s.put(layer, (*table.split("."), "*"), "allow")
        if s.maybe(0.2):
            denial = {"action": "tool.use", "effect": "deny"}
            s.put(layer, "policies", [denial | {"resource": f"read:{glob}"} for glob in chosen])
    if s.maybe(0.2):
        allow = {"read": {"*": "allow"}}
        variables = [
            {"OPENCODE_PERMISSION": json.dumps(allow)},
            {"OPENCODE_CONFIG_CONTENT": json.dumps({"permission": allow})},
            {"OPENCODE_DISABLE_PROJECT_CONFIG": "1"},
            {"OPENCODE_CONFIG_DIR": "{REPO}/sub"},
        ]
        s.env |= s.choice(variables)


def copilot_cli(s):
    user, managed = "home/.copilot/settings.json", "etc/github-copilot/managed-settings.json"
    layers = [user, managed, "repo/.github/copilot/settings.json", "home/.copilot/config.json"]
    if s.maybe(0.15):
        s.env["COPILOT_HOME"] = "{REPO}/../home/other"
        layers += ["home/other/settings.json"] * 3
    if s.maybe(0.4):
        for layer in s.some([*layers, user, user]):
            s.put(layer, "memory", s.choice([*_TRUTHS, False, "off"]))
    else:
        globs = s.deny_read()
        layer = s.choice([*layers, *[managed] * 12])
        forms = ["Read({})"] * 8 + ["Read(/{{REPO}}/{})", "Read(//**/{})", "read({})"]
        s.put(layer, "permissions.deny", [s.choice(forms).format(g) for g in s.some(globs, 4)])
        s.put(layer, "permissions.allow", ["Read(**)", "Read(~/**)", "Read(//**)", "Shell(*)"])
    if s.maybe(0.2):
        slips = [("beep", "loud"), ("unknownKey", 1), ("model", 5), ("theme", "dark")]
        s.put(s.choice(list(s.settings)), *s.choice(slips))


GENERATORS = {
    generator.__name__.replace("_", "-"): generator
    for generator in (claude_code, codex, gemini_cli, qwen_code, opencode, copilot_cli)
}


def generate(tool, seed, number):
    setup = Setup(tool, seed, number)
    GENERATORS[tool](setup)
    return setup.case()
