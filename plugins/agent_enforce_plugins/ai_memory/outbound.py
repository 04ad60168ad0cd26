"""`outbound: off`: no cloud LLM, embedding provider or reranker, and no webhook."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, Fix, Setting, dotted, fails, holds, limit, unknown
from agent_enforce_plugins._common.wiring import is_loopback, unquoted
from agent_enforce_plugins.ai_memory.layers import MemorySettings

_OFF = ("none", "off", "disabled")
_LOCAL = "an openai-compat provider is a local address, which may pass text on"


def check(settings: MemorySettings, want: object) -> Iterator[Finding]:
    if elsewhere := list(settings.elsewhere()):
        yield from elsewhere
        return
    if settings.view.scope == "repo":
        yield unknown("a repository does not show the server's providers", "use machine scope")
        return
    yield from _language_models(settings)
    yield from _embeddings(settings)
    reranker = settings.get("reranker", default="")
    if str(reranker.value).strip():
        yield _remove(settings, reranker, "a reranker gets queries and pages")
    webhooks = settings.get("admission_webhooks", default=[])
    if webhooks.value:
        yield _remove(settings, webhooks, "admission webhooks get each page", unsafe=True)
    if settings.server.doubt:
        yield unknown(settings.server.doubt, "run enforce where the server runs")
    yield holds("its settings name no cloud provider, reranker or webhook")
    yield limit("the running server may have been started with other flags or variables")


def _language_models(settings: MemorySettings) -> Iterator[Finding]:
    main_url = settings.get("llm_base_url").value
    providers = [(settings.get("llm_provider", default=""), main_url)]
    # A task's table builds a provider even where there is no main one.
    tasks = settings.get("llm", default={}).value
    for task in tasks if isinstance(tasks, dict) else ():
        url = settings.get("llm", task, "base_url").value
        providers.append((settings.get("llm", task, "provider", default=""), url))
    fallbacks = settings.get("llm_fallbacks", default=[])
    for provider, url in providers:
        if _is_local(provider.value, url):
            yield limit(_LOCAL)
        elif str(provider.value).strip():
            # Fallbacks must go with it, or they would be left with nothing to stand in for.
            problem = f"captured text goes to an LLM ({provider})"
            yield _remove(settings, provider, problem, unsafe=bool(fallbacks.value))
    entries = fallbacks.value if isinstance(fallbacks.value, list) else [fallbacks.value]
    if not all(
        isinstance(each, dict) and _is_local(each.get("provider"), each.get("base_url"))
        for each in entries
    ):
        yield _remove(settings, fallbacks, "it falls back to a cloud LLM", unsafe=True)


def _embeddings(settings: MemorySettings) -> Iterator[Finding]:
    provider = settings.get("embedding_provider", default="local")
    if provider.value in ("local", ""):
        yield limit("local embeddings download their model once; none downloads nothing")
    elif _is_local(provider.value, settings.get("embedding_base_url").value):
        yield limit(_LOCAL)
    elif provider.value not in _OFF:
        fix = Fix("set embedding_provider to none", settings.assign(provider, "none"))
        yield fails(f"embeddings are neither off nor local ({provider})", provider.at(), fix)


def _is_local(provider: object, url: object) -> bool:
    return provider == "openai-compat" and is_loopback(url)


def _remove(
    settings: MemorySettings, setting: Setting, problem: str, *, unsafe: bool = False
) -> Finding:
    name = dotted(setting.key)
    if str(setting.value).lower() in _OFF:
        problem = f"{setting}, which is an error and not off; only an absent key is off"
    holders = [say.layer for say in settings.says(*map(str, setting.key)) if say.layer]
    edits: list[Edit] = []
    if all(map(settings.view.may_write, holders)):
        edits = [layer.remove(setting.key) for layer in holders]
    places = setting.at() if isinstance(setting.value, str) else map(unquoted, setting.at())
    return fails(problem, places, Fix(f"remove {name}", edits, unsafe))
