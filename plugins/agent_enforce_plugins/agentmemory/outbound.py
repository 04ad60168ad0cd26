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


def language_model(settings: ServerSettings) -> tuple[str, str] | None:
    """The main provider, and the variable that selects it."""
    for name, provider in _LLM_KEYS.items():
        declined = provider == "openai" and settings.text(_OPENAI_SWITCH).value == "false"
        if settings.text(name).value.strip() and not declined:
            return provider, name
    return ("agent-sdk", _SDK) if settings.text(_SDK).value == "true" else None


def _language_models(settings: ServerSettings) -> Iterator[Finding]:
    if main := language_model(settings):
        provider, name = main
        if _is_local(settings, provider):
            yield limit(f"its {provider} provider is a local address, which may pass text on")
        else:
            message = f"session text goes to the {provider} LLM, because of {name}"
            yield fails(message, settings.causes(name), _switch_off(settings, name))
    listed = settings.text("FALLBACK_PROVIDERS")
    usable = {provider for name, provider in _LLM_KEYS.items() if settings.text(name).value}
    usable |= {"agent-sdk"} if settings.text(_SDK).value == "true" else set()
    fallbacks = usable.intersection(map(str.strip, listed.value.split(",")))
    if remote := sorted(each for each in fallbacks if not _is_local(settings, each)):
        fix = Fix("drop the fallback providers", settings.unset("FALLBACK_PROVIDERS"))
        yield fails(f"it falls back to {', '.join(remote)}", listed.at(), fix)


def _switch_off(settings: ServerSettings, name: str) -> Fix:
    if switch := {"OPENAI_API_KEY": _OPENAI_SWITCH, _SDK: _SDK}.get(name):
        return Fix(f"set {switch} to false", settings.assign(settings.text(switch), "false"))
    return Fix(f"comment out {name}", settings.unset(name), unsafe=True)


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
