"""What takes the effect of a key away, where that depends on its value or on another file."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Key, Setting, dotted, unknown
from agent_enforce_plugins._common.integrations.reading import items, table
from agent_enforce_plugins.codex import options
from agent_enforce_plugins.codex.denials import allowed_modes
from agent_enforce_plugins.codex.profiles import FULL_ACCESS, selector
from agent_enforce_plugins.codex.prompts import role_files
from agent_enforce_plugins.codex.sandbox import sandbox_of
from agent_enforce_plugins.codex.settings import CodexSettings

_ALLOWED_BY = {
    "approval_policy": "allowed_approval_policies",
    "approvals_reviewer": "allowed_approvals_reviewers",
    "web_search": "allowed_web_search_modes",
}
_FOR_SUBAGENTS = {
    "model": "default_subagent_model",
    "model_reasoning_effort": "default_subagent_reasoning_effort",
}
_SUBAGENT_FLAGS = ("features.collab", "features.multi_agent", "features.multi_agent_v2")
_ON_BY_DEFAULT = ("agents.enabled", "features.collab", "features.multi_agent")
_SEARCH_FLAGS = (
    "features.web_search",
    "features.web_search_cached",
    "features.web_search_request",
    "tools.web_search",
)
_CODE_MODE_FLAGS = ("features.code_mode", "features.code_mode_only")


def overrides(settings: CodexSettings, key: Key) -> Iterator[Setting | Finding]:
    own = settings.get(*map(str, key))
    if own.value is False or (own.value is None and dotted(key) not in _ON_BY_DEFAULT):
        yield from _left_on(settings, own)
    yield from _required_otherwise(settings, own)
    yield from _chosen_sandbox(settings, own)
    if dotted(key) in _FOR_SUBAGENTS:
        others = [Setting(key, role.get(*key), role) for role in role_files(settings)]
        others.append(settings.get("agents", _FOR_SUBAGENTS[dotted(key)]))
        yield from (each for each in others if each.value != own.value)


def _left_on(settings: CodexSettings, flag: Setting) -> Iterator[Setting | Finding]:
    """Yield what keeps a feature on although this flag is off."""
    name = dotted(flag.key)
    subagents, newer = settings.get("agents", "enabled"), settings.get("features", "multi_agent_v2")
    if name in (*_SUBAGENT_FLAGS, "agents.enabled"):
        if subagents.value is not False and name in _SUBAGENT_FLAGS:
            yield _no_switch(flag, "a model can choose subagents", "agents.enabled")
        elif newer.value is True or table(newer.value).get("enabled"):
            yield newer
    elif name in _SEARCH_FLAGS and settings.get("web_search").value != "disabled":
        yield _no_switch(flag, "web search stays on", "web_search")
    elif name in _CODE_MODE_FLAGS:
        yield _no_switch(flag, "a model can choose code mode", "model")


def _no_switch(flag: Setting, effect: str, better: str) -> Finding:
    name = dotted(flag.key)
    return unknown(
        f"{effect} while {name} is off",
        f"write the rule about {better}",
        places=flag.at(),
        code="no-switch",
        subject=name,
    )


def _required_otherwise(settings: CodexSettings, own: Setting) -> Iterator[Setting]:
    """Yield the list of allowed values if it lacks this one, since Codex then takes another."""
    name = dotted(own.key)
    if own.key == options.SANDBOX_MODE.key:
        allowed = allowed_modes(settings)
    elif name in _ALLOWED_BY and own.value != "disabled":  # web search may always be off
        allowed = settings.required(_ALLOWED_BY[name])
    else:
        return
    value = settings.option(options.REVIEWER).value if name == "approvals_reviewer" else own.value
    if value and allowed.value and value not in items(allowed.value):
        yield allowed


def _chosen_sandbox(settings: CodexSettings, own: Setting) -> Iterator[Setting]:
    """Yield the setting that chooses the sandbox, if its choice voids this one."""
    chosen = selector(settings)
    if own.key == options.PERMISSION_PROFILE.key:
        if own.value and chosen.value != own.value:
            yield chosen
    elif own.key == ("web_search",):
        # Without a sandbox, a search that is meant to be cached is live.
        is_open = sandbox_of(settings, trusted=True).base == FULL_ACCESS
        allowed = settings.required(_ALLOWED_BY["web_search"]).value
        may_be_live = allowed is None or "live" in items(allowed)
        if is_open and may_be_live and own.value in (None, "cached"):
            yield chosen
    elif own.key[0] == "sandbox_workspace_write" and chosen.value == "danger-full-access":
        yield chosen
