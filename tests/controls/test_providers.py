"""`providers`: where the model's traffic goes. test_providers_real.py asks the agents."""

import json
import sqlite3
from contextlib import closing

import pytest

CLAUDE, MANAGED = ".claude/settings.json", "/etc/claude-code/managed-settings.json"
CODEX, QWEN, GEMINI = "~/.codex/config.toml", ".qwen/settings.json", ".gemini/settings.json"
OURS, OTHER = "https://llm.corp.example/v1", "https://other.example/v1"
VENDORS = ["api.anthropic.com", "api.openai.com", "*.googleapis.com", "*.githubcopilot.com"]
RULE = {"providers": {"allow": [*VENDORS, "*.corp.example", "*.eu-west-1.amazonaws.com"]}}
BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1"}
OAUTH = {"security": {"auth": {"selectedType": "oauth-personal"}}}
QWEN_OPENAI = {"security": {"auth": {"selectedType": "openai"}}, "model": {"name": "m"}}
ON_V2_ALONE = {"settings": {"baseURL": OURS}}
SONNET = {"model": "anthropic/sonnet"}
GROQ_TOO = {"opencode.json": SONNET, "~/.config/opencode/opencode.json": {}, "$GROQ_API_KEY": "x"}
KEY = {"$ANTHROPIC_API_KEY": "x"}
DATA = "~/.local/share/opencode"
CARD = json.dumps({"url": OURS, "additionalInterfaces": [{"url": OTHER}]})
FAR_IS_OFF = {"agents": {"overrides": {"far": {"enabled": False}}}}


def env(**variables):
    return {CLAUDE: {"env": variables}}


def listed(*entries):
    return {QWEN: QWEN_OPENAI | {"modelProviders": {"openai": list(entries)}}}


def subagent(model):
    header = f"---\nname: helper\ndescription: Helps.\nmodel: {model}\n---\nHelp.\n"
    return listed({"id": "m", "baseUrl": OURS}) | {".qwen/agents/helper.md": header}


def opencode(name, **entry):
    return {"opencode.json": SONNET | {"provider": {name: entry}}}


def own_model(name, **model):
    own = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": OURS}, "models": {"m": model}}
    return {"opencode.json": {"model": f"own/{name}", "provider": {"own": own}}}


def remote(card):
    return {".gemini/agents/far.md": f"---\nkind: remote\nname: far\n{card}\n---\n"}


# The tool, its files and `$variables`, the status, and a part of the message.
CASES = [
    ("qwen-code", subagent("anthropic:x") | {".env": f"ANTHROPIC_BASE_URL={OTHER}"}, "fail", "oth"),
    ("qwen-code", subagent("gemini:x") | {".env": f"ANTHROPIC_BASE_URL={OTHER}"}, "pass", "corp"),
    ("claude-code", {}, "pass", "api.anthropic.com"),
    ("claude-code", env(ANTHROPIC_BASE_URL=OTHER) | {"$ANTHROPIC_BASE_URL": OURS}, "fail", "other"),
    ("claude-code", env(ANTHROPIC_BASE_URL="") | {"$ANTHROPIC_BASE_URL": OTHER}, "pass", "api."),
    ("claude-code", env(ANTHROPIC_BASE_URL="https://LLM.corp.example.:8443"), "pass", ":8443"),
    ("claude-code", env(ANTHROPIC_BASE_URL="https://a.corp.example@b.example"), "fail", "b.ex"),
    ("claude-code", env(ANTHROPIC_BASE_URL="https://b.example\\@a.corp.example"), "fail", "b.ex"),
    ("claude-code", env(ANTHROPIC_BASE_URL="https://api.anthropic.com.b.example"), "fail", "b.ex"),
    ("claude-code", env(ANTHROPIC_BASE_URL="https://${HOST}/v1"), "unknown", "cannot be told"),
    ("claude-code", env(**BEDROCK, AWS_REGION="eu-west-1"), "pass", "bedrock-runtime.eu-west-1"),
    ("claude-code", env(**BEDROCK, AWS_REGION="us-east-1"), "fail", "us-east-1"),
    ("claude-code", env(**BEDROCK, AWS_REGION="eu-west-1", AWS_ENDPOINT_URL=OTHER), "fail", "oth"),
    ("claude-code", env(**BEDROCK), "unknown", "which of those hosts"),
    ("claude-code", env(CLAUDE_CODE_USE_VERTEX="1", CLOUD_ML_REGION="b.example/"), "fail", "b.ex"),
    ("claude-code", env(CLAUDE_CODE_USE_FOUNDRY="1", ANTHROPIC_FOUNDRY_RESOURCE="x"), "fail", "x."),
    ("claude-code", env(HTTPS_PROXY=OTHER), "fail", "HTTPS_PROXY"),
    ("claude-code", {"$HTTPS_PROXY": OTHER}, "pass", "api.anthropic.com"),
    (
        "claude-code",
        env(ANTHROPIC_BASE_URL="http://a.corp.example") | {"$http_proxy": OTHER},
        "fail",
        "http_proxy",
    ),
    ("claude-code", env(ANTHROPIC_UNIX_SOCKET="/tmp/s"), "unknown", "ANTHROPIC_UNIX_SOCKET"),
    (
        "claude-code",
        env(ANTHROPIC_BASE_URL=OTHER) | {MANAGED: {"allowedProviders": ["anthropic"]}},
        "pass",
        "refuses",
    ),
    (
        "claude-code",
        {CLAUDE: {"allowedProviders": [], "env": {"ANTHROPIC_BASE_URL": OTHER}}},
        "fail",
        "other",
    ),
    ("codex", {}, "pass", "api.openai.com"),
    ("codex", {"~/.codex/auth.json": {"tokens": {"id": "x"}}}, "fail", "chatgpt.com"),
    ("codex", {CODEX: 'cli_auth_credentials_store = "keyring"\n'}, "fail", "chatgpt.com"),
    ("codex", {CODEX: 'model_provider = "ollama"\n'}, "fail", "localhost"),
    ("codex", {CODEX: f'openai_base_url = "{OTHER}"\n'}, "fail", "other.example"),
    ("codex", {"~/.codex/agents/a.toml": 'model_provider = "x"\n'}, "unknown", "subagent"),
    ("codex", {CODEX: 'model_providers.x = {name = "x", ws_url = "y"}\n'}, "unknown", "ws_url"),
    ("gemini-cli", {".env": f"CODE_ASSIST_ENDPOINT={OTHER}\n"}, "fail", "CODE_ASSIST_ENDPOINT"),
    ("gemini-cli", {GEMINI: OAUTH, ".env": f"GOOGLE_GEMINI_BASE_URL={OTHER}\n"}, "pass", "cloudc"),
    ("gemini-cli", {GEMINI: {"modelConfigs": {"a": [{"baseUrl": OTHER}]}}}, "fail", "modelConfigs"),
    ("qwen-code", {QWEN: QWEN_OPENAI}, "fail", "dashscope"),
    ("qwen-code", {QWEN: QWEN_OPENAI, ".env": f"OPENAI_BASE_URL={OTHER}\n"}, "fail", "other"),
    ("qwen-code", listed({"id": "m", "baseUrl": "$URL"}) | {"$URL": OURS}, "pass", "llm.corp"),
    (
        "qwen-code",
        listed({"id": "m", "baseUrl": OURS}, {"id": "n", "baseUrl": OTHER}),
        "fail",
        "oth",
    ),
    ("copilot-cli", {}, "pass", "githubcopilot.com"),
    ("copilot-cli", {"$GH_HOST": "acme.ghe.com"}, "fail", "copilot-api.acme.ghe.com"),
    ("copilot-cli", {"~/.copilot/settings.json": {"copilotUrl": OTHER}}, "fail", "copilotUrl"),
    (
        "copilot-cli",
        {"~/.copilot/providers.json": {"providers": [{"baseUrl": OTHER}]}},
        "fail",
        "oth",
    ),
    ("opencode", {}, "fail", "opencode.ai"),
    ("opencode", GROQ_TOO | {"$ANTHROPIC_API_KEY": "x"}, "pass", "api.anthropic.com"),
    ("opencode", GROQ_TOO | {f"{DATA}/auth.json": {"anthropic": {}}}, "pass", "api.anthropic.com"),
    ("opencode", GROQ_TOO | {f"{DATA}/opencode.db": "damaged"}, "pass", "api.anthropic.com"),
    ("opencode", {"opencode.json": SONNET}, "fail", "opencode.ai"),
    ("opencode", KEY, "fail", "opencode.ai"),
    ("opencode", KEY | {"$OPENCODE_DISABLE_FREE_MODELS": "1"}, "pass", "api.anthropic.com"),
    (
        "opencode",
        KEY | {"opencode.json": {"enabled_providers": ["anthropic"]}},
        "pass",
        "anthropic",
    ),
    ("opencode", own_model("m", status="deprecated"), "fail", "opencode.ai"),
    ("opencode", GROQ_TOO, "fail", "GROQ_API_KEY sends"),
    ("opencode", GROQ_TOO | own_model("m"), "pass", "corp"),
    ("opencode", GROQ_TOO | own_model("retired"), "fail", "GROQ_API_KEY sends"),
    ("gemini-cli", remote(f"agent_card_url: {OTHER}"), "fail", "other.example"),
    ("gemini-cli", remote(f"agent_card_url: {OURS}"), "pass", "llm.corp.example"),
    ("gemini-cli", remote(f"agent_card_json: '{CARD}'"), "fail", "other.example"),
    ("gemini-cli", remote("agent_card_json: none"), "unknown", "cannot be told"),
    ("gemini-cli", remote(f"agent_card_url: {OTHER}") | {GEMINI: FAR_IS_OFF}, "pass", "google"),
    (
        "qwen-code",
        subagent("m\nexecutor: {kind: codex, command: codex}"),
        "unknown",
        "another agent",
    ),
    ("opencode", {"$GROQ_API_KEY": "x"}, "fail", "api.groq.com"),
    ("opencode", {"opencode.json": SONNET, "$ANTHROPIC_BASE_URL": OTHER}, "fail", "other"),
    ("opencode", {"opencode.json": {"model": "new/m"}}, "unknown", "provider new"),
    ("opencode", opencode("anthropic", models={"m": {"provider": {"api": OTHER}}}), "fail", "oth"),
    ("opencode", opencode("anthropic", npm="@ai-sdk/xai"), "unknown", "package"),
    (
        "opencode",
        {"opencode.json": SONNET, ".opencode/commands/a.md": "---\nmodel: xai/m\n---\n"},
        "fail",
        "api.x.ai",
    ),
    (
        "opencode",
        KEY | {"opencode.json": SONNET | {"small_model": "xai/m", "disabled_providers": ["xai"]}},
        "pass",
        "anthropic",
    ),
    ("opencode", {"opencode.json": {"providers": {"xai": ON_V2_ALONE}}}, "fail", "api.x.ai"),
    ("cursor", {}, "unknown", "Cursor's servers"),
    ("agentmemory", {"~/.agentmemory/.env": ""}, "pass", "no cloud"),
    ("agentmemory", {"~/.agentmemory/.env": "OPENAI_API_KEY=made-up\n"}, "unknown", "openai"),
]


@pytest.mark.parametrize(("tool", "files", "status", "words"), CASES)
def test_the_host_in_effect_decides(scene, tool, files, status, words):
    scene.write({"~/.gemini/trustedFolders.json": {str(scene.root): "TRUST_FOLDER"}})
    scene.env |= {name[1:]: value for name, value in files.items() if name[0] == "$"}
    scene.write({name: value for name, value in files.items() if name[0] != "$"})
    result = scene.check(tool, RULE)
    assert (result["status"], words in result["message"]) == (status, True), result["message"]


@pytest.mark.parametrize(
    ("tool", "status"),
    [("claude-code", "fail"), ("gemini-cli", "fail"), ("codex", "unsupported")],
)
def test_a_default_host_counts_where_a_repository_could_change_it(scene, tool, status):
    rule = {"providers": {"allow": ["llm.corp.example"]}}
    assert scene.check(tool, rule, "--scope", "repo")["status"] == status
    assert scene.check(tool, rule)["status"] == "fail"


@pytest.mark.parametrize(
    ("model", "login", "kind", "words"),
    [
        ("anthropic/m", "anthropic", "key", "pass: model sends"),
        (
            "anthropic/m",
            "groq",
            "key",
            "fail: its default sends the model's traffic to api.groq.com",
        ),
        ("openai/m", "openai", "oauth", "fail: model sends the model's traffic to chatgpt.com"),
    ],
)
def test_opencodes_database_says_who_is_logged_in(scene, model, login, kind, words):
    # Once V2 has run, V1's login no longer counts for it.
    scene.write({"opencode.json": {"model": model}, f"{DATA}/auth.json": {"anthropic": {}}})
    with closing(sqlite3.connect(scene.path(f"{DATA}/opencode.db"), isolation_level=None)) as v2:
        v2.execute("PRAGMA journal_mode = WAL")  # as its running service holds the database
        v2.execute("CREATE TABLE session_v2 (id)")
        v2.execute("CREATE TABLE credential (integration_id, value)")
        v2.execute("INSERT INTO credential VALUES (?, ?)", (login, json.dumps({"type": kind})))
        arguments = ["--policy", scene.path("/rule.yaml"), "--tool=opencode", "--format=json"]
        scene.write({"/rule.yaml": {"version": 1, "rules": [{"id": "rule", **RULE}]}})
        running = scene.run(*arguments).result("rule", "opencode")
    for result in (running, scene.check("opencode", RULE)):
        assert f"{result['status']}: {result['message']}".startswith(words)


@pytest.mark.parametrize("tool", ["opencode", "qwen-code"])
def test_a_pass_states_that_a_plugin_or_another_agent_can_send_elsewhere(scene, tool):
    scene.env["ANTHROPIC_API_KEY"] = "x"
    scene.write({"opencode.json": SONNET} | listed({"id": "m", "baseUrl": OURS}))
    result = scene.check(tool, RULE)
    assert result["status"] == "pass"
    assert "program" in [each["route"] for each in result["routes"]]


def test_a_redirect_is_removed_only_as_an_unsafe_fix_and_its_login_is_never_shown(scene):
    scene.write(env(ANTHROPIC_BASE_URL="https://me:hunter2-77x@other.example"))
    assert "hunter2" not in str(scene.check("claude-code", RULE))
    scene.write(env(ANTHROPIC_BASE_URL=OTHER, KEPT="1"))
    assert scene.fix("claude-code", RULE)["status"] == "fail"
    only_ours = {"providers": {"allow": ["llm.corp.example"]}}
    scene.fix("claude-code", only_ours, "--unsafe-fixes")
    assert "other.example" in scene.read(CLAUDE), "its next address is no better"
    assert scene.fix("claude-code", RULE, "--unsafe-fixes")["status"] == "pass"
    assert "KEPT" in scene.read(CLAUDE)


@pytest.mark.parametrize(
    ("allow", "locked"),
    [(VENDORS, {"claude-code", "codex", "opencode"}), (["llm.corp.example"], set())],
)
def test_a_vendors_host_can_be_locked_and_a_bare_gateway_cannot(scene, allow, locked):
    rules = [{"id": "hosts", "providers": {"allow": allow}}]
    scene.write({"/policy.yaml": {"version": 1, "rules": rules}})
    options = ["--policy", scene.path("/policy.yaml"), "--format", "json", "--out", scene.root]
    results = scene.run("export", "--os", "linux", *options).data["results"]
    assert {each["tool"] for each in results if each["locked"]} == locked


@pytest.mark.parametrize("allow", [[], ["a b"], ["https://me:pw@a.example"], ["a.example:x"]])
def test_what_is_no_host_is_an_error(scene, allow):
    rules = [{"id": "hosts", "providers": {"allow": allow}}]
    scene.write({".enforce.yaml": {"version": 1, "rules": rules}})
    run = scene.run()
    assert (run.code, "pw" in run.err) == (2, False)


def test_the_built_in_policy_passes_defaults_and_fails_a_redirect(scene):
    files = ["CLAUDE.md", "GEMINI.md", ".codex/config.toml", ".github/copilot-instructions.md"]
    scene.write(dict.fromkeys(files, ""))
    arguments = ["--policy", "builtin:permissions", "--scope", "repo", "--format", "json"]
    scene.write({GEMINI: {"general": {"plan": {"enabled": False}}}})  # or `approvals` fails
    assert scene.run(*arguments).code == 0
    scene.write(env(ANTHROPIC_BASE_URL=OTHER))
    assert scene.run(*arguments).result("known-providers", "claude-code")["status"] == "fail"


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("bedrock-runtime.eu-west-1.amazonaws.com", "pass"),
        ("aiplatform.eu.rep.googleapis.com", "pass"),
        ("bedrock-runtime.x.s3.amazonaws.com", "fail"),
        ("bedrock-runtime.s3.amazonaws.com", "fail"),
        ("bedrock-runtime.s3-website-us-east-1.amazonaws.com", "fail"),
        ("bedrock-runtime.x.us-east-1.rds.amazonaws.com", "fail"),
        ("bedrock-mantle.x.us-east-1.api.aws", "fail"),
    ],
)
def test_the_built_in_policy_allows_no_host_that_a_customer_names(scene, host, status):
    scene.write(env(ANTHROPIC_BASE_URL=f"https://{host}"))
    run = scene.run("--policy", "builtin:permissions", "--scope", "repo", "--format", "json")
    assert run.result("known-providers", "claude-code")["status"] == status


def test_a_redirect_in_ci_fails_where_a_repositorys_settings_have_no_say(scene):
    steps = [{"uses": "openai/codex-action@v1", "with": {"responses-api-endpoint": OTHER}}]
    scene.write({".github/workflows/a.yml": {"on": "push", "jobs": {"a": {"steps": steps}}}})
    result = scene.check("codex", {"providers": {"allow": ["llm.corp.example"]}}, "--scope=repo")
    assert (result["status"], "other.example" in result["message"]) == ("fail", True)
