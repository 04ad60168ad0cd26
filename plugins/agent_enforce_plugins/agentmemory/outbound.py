"""`outbound: off`. No variable selects a provider: any vendor's key that the server sees does."""

from collections.abc import Iterator

from agent_enforce.api import Finding, Fix, fails, holds, limit, unknown
from agent_enforce_plugins._common.wiring import is_loopback
from agent_enforce_plugins.agentmemory.layers import ServerSettings

# Both in the order in which the server tries them.
_LLM_KEYS = {
    "OPENAI_API_KEY": "openai",
    "MINIMAX_API_KEY": "minimax",
    "ANTHROPIC_API_KEY": "anthropic",
    "GEMINI_API_KEY": "gemini",
    "GOOGLE_API_KEY": "gemini",
    "OPENROUTER_API_KEY": "openrouter",
}
_EMBEDDERS = ("gemini", "openai", "voyage", "cohere", "openrouter")
_REDIRECTABLE = ("openai", "minimax", "anthropic")
_SDK, _OPENAI_SWITCH = "AGENTMEMORY_ALLOW_AGENT_SDK", "OPENAI_API_KEY_FOR_LLM"
_SWITCHES = {"OPENAI_API_KEY": _OPENAI_SWITCH, _SDK: _SDK}


def check(settings: ServerSettings, want: object) -> Iterator[Finding]:
    if unseen := list(settings.out_of_sight()):
        yield from unseen
        return
    yield from _language_models(settings)
    yield from _embeddings(settings)
    view = settings.view
    advice = "start it from a shell in which enforce passes"
    if not settings.folder_exists:
        yield unknown("there is no ~/.agentmemory, so the server runs elsewhere or in a container")
    elif view.exists(view.home / ".agentmemory/worker.pid"):
        yield unknown("the running server's environment may hold a provider's key", advice)
    yield holds("started from here, it calls no cloud LLM or embedding provider")
    yield limit("a provider's key in the shell that starts the server switches that provider on")
    yield limit("no file shows its mesh peers or its engine's telemetry")


def _candidates(settings: ServerSettings) -> list[tuple[str, str]]:
    """Each provider that is switched on, with its variable. The first is the one in use."""
    found = [(each, name) for name, each in _LLM_KEYS.items() if settings.text(name).value.strip()]
    if settings.text(_OPENAI_SWITCH).value == "false":
        found = [each for each in found if each[0] != "openai"]
    return found + [("agent-sdk", _SDK)] * (settings.text(_SDK).value == "true")


def _language_models(settings: ServerSettings) -> Iterator[Finding]:
    if candidates := _candidates(settings):
        provider, name = candidates[0]
        if _is_local(settings, provider):
            yield limit(f"its {provider} provider is a local address, which may pass text on")
        else:
            message = f"session text goes to the {provider} LLM, because of {name}"
            names = [each for _, each in candidates]
            yield fails(message, settings.causes(*names), _switch_off(settings, names))
    listed = settings.text("FALLBACK_PROVIDERS")
    usable = {provider for name, provider in _LLM_KEYS.items() if settings.text(name).value}
    usable |= {"agent-sdk"} if settings.text(_SDK).value == "true" else set()
    fallbacks = usable.intersection(map(str.strip, listed.value.split(",")))
    if remote := sorted(each for each in fallbacks if not _is_local(settings, each)):
        fix = Fix("drop the fallback providers", settings.unset("FALLBACK_PROVIDERS"))
        yield fails(f"it falls back to {', '.join(remote)}", listed.at(), fix)


def _switch_off(settings: ServerSettings, names: list[str]) -> Fix:
    """All or none: with only the first off, the text would go to the next vendor instead."""
    steps = [
        settings.assign(settings.text(_SWITCHES[name]), "false")
        if name in _SWITCHES
        else settings.unset(name)
        for name in names
    ]
    edits = [edit for step in steps for edit in step] if all(steps) else []
    return Fix(f"stop it using {', '.join(names)}", edits, unsafe=bool({*names} - {*_SWITCHES}))


def _embeddings(settings: ServerSettings) -> Iterator[Finding]:
    chosen = settings.text("EMBEDDING_PROVIDER")
    keyed = (each for each in _EMBEDDERS if settings.text(f"{each.upper()}_API_KEY").value)
    provider = chosen.value or next(keyed, "")
    own_url = provider == "openai" and settings.text("OPENAI_EMBEDDING_BASE_URL").value
    if provider == "local":
        yield limit("local embeddings download their model once")
    elif provider == "openai" and is_loopback(own_url or settings.text("OPENAI_BASE_URL").value):
        yield limit("its openai provider is a local address, which may pass text on")
    elif provider in _EMBEDDERS:
        cause = [] if chosen.value else [f"{provider.upper()}_API_KEY"]
        yield fails(
            f"session text goes to {provider} for embeddings",
            settings.causes("EMBEDDING_PROVIDER", *cause),
            Fix("set EMBEDDING_PROVIDER to none", settings.assign(chosen, "none")),
        )


def _is_local(settings: ServerSettings, provider: str) -> bool:
    url = f"{provider.upper()}_BASE_URL"
    return provider in _REDIRECTABLE and is_loopback(settings.text(url).value)
