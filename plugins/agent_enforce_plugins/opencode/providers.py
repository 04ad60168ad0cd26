"""`providers`: each provider that a setting names or defines, or that could be taken by default."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from agent_enforce.api import (
    AllowedHosts,
    Edit,
    Endpoint,
    Finding,
    FrontMatter,
    Json,
    Key,
    Layer,
    Role,
    Route,
    Setting,
    addresses_in,
    first_set,
    holds,
    limit,
    unknown,
)
from agent_enforce_plugins._common import services
from agent_enforce_plugins._common.allowlists import narrowed
from agent_enforce_plugins._common.instruction_files import role_in
from agent_enforce_plugins._common.integrations.reading import table
from agent_enforce_plugins.opencode.environment import is_on, own_folder
from agent_enforce_plugins.opencode.logins import (
    all_logins,
    may_be_logged_in_on_v2,
    unread_databases,
)
from agent_enforce_plugins.opencode.placeholders import filled
from agent_enforce_plugins.opencode.prompts import command_files
from agent_enforce_plugins.opencode.provider_list import KNOWN, PINNED
from agent_enforce_plugins.opencode.rules import in_order_of_authority
from agent_enforce_plugins.opencode.settings import OpenCodeSettings, with_schema

_SECTIONS = ("provider", "providers")
_ADDRESSES = ("api", "baseURL", "endpoint", "enterpriseUrl", "instanceUrl")
_REGIONS = ("location", "region", "resourceName")
_OTHER_CODE = ("canonical", "npm", "package")
_WITH_MODELS = ("agent", "agents", "mode", "command", "commands")
_GATEWAY = "organisation"


def check(settings: OpenCodeSettings, allowed: AllowedHosts) -> list[Finding]:
    return allowed.judge(settings, _endpoints(settings))


def _endpoints(settings: OpenCodeSettings) -> Iterator[Endpoint | Finding]:
    named: dict[str, Setting | None] = {
        name: each for name, each in _named(settings) if _is_usable(settings, name)
    }
    logins, main = all_logins(settings), _provider_of(settings, settings.get("model"))
    if main not in named:
        yield from _by_default(settings, logins, has_others=bool(named))
    elif _lacks_its_model(settings, main):
        # V2 then takes a model of any connected provider, and says nothing.
        for name, key in (dict.fromkeys([*logins, *_free(settings)]) | _keyed(settings)).items():
            if _is_usable(settings, name):
                named.setdefault(name, key)
    for name, cause in named.items():
        yield from _of_provider(settings, name, cause, logins)
    yield limit(
        "a person can connect and pick any provider that enabled_providers does not rule out,"
        " and V2 takes a connected one by itself when the chosen model is not available",
        route=Route.DEFAULT,
        code="other-providers",
    )
    yield limit("a plugin can redirect any request", route=Route.PROGRAM, code="plugins-redirect")


def _named(settings: OpenCodeSettings) -> Iterator[tuple[str, Setting]]:
    """Yield each provider that the settings define, or whose model they choose."""
    for section in _SECTIONS:
        yield from ((n, settings.get(section, n)) for n in table(settings.merged.get(section)))
    models = [settings.get("model"), settings.get("small_model")]
    for section in _WITH_MODELS:
        models += [settings.get(section, n, "model") for n in table(settings.merged.get(section))]
    for agent in (each for line in settings.lines.values() for each in line.agents):
        models.append(Setting(("model",), agent.get("model"), agent))
    view = settings.view
    for path in command_files(settings):
        command = view.layer("command", path, role_in(view, path), FrontMatter())
        models.append(Setting(("model",), command.get("model"), command))
    for model in models:
        if name := _provider_of(settings, model):
            yield name, model


def _provider_of(settings: OpenCodeSettings, model: Setting) -> str | None:
    written = model.value.get("providerID") if isinstance(model.value, dict) else model.value
    if not (model.layer and isinstance(written, str)):
        return None
    name, slash, _ = filled(settings.view, model.layer, written).partition("/")
    return name if slash or "{" in name or isinstance(model.value, dict) else None


def _lacks_its_model(settings: OpenCodeSettings, name: str) -> bool:
    """Return whether the files show that the chosen model of this provider is not available."""
    view = settings.view
    entries = [table(settings.get(section, name).value) for section in _SECTIONS]
    model = settings.get("model")
    if model.layer and isinstance(model.value, str):
        wanted = filled(view, model.layer, model.value).partition("/")[2].partition("#")[0]
        listed = [table(each.get("models")).get(wanted) for each in entries]
        if any(e.get("status") == "deprecated" or e.get("disabled") for e in map(table, listed)):
            return True
        if name not in KNOWN and "{" not in name + wanted and listed == [None, None]:
            return bool(_written(settings, name, _OTHER_CODE))
    if name not in KNOWN:
        return False
    # Its own models need no key, and a cloud has further ways to sign in.
    if name == "opencode" or KNOWN[name][0].regions or any(entries) or not view.installed:
        return False
    return name not in _keyed(settings) and not may_be_logged_in_on_v2(settings, name)


def _free(settings: OpenCodeSettings) -> list[str]:
    """Return the provider that V2 counts as connected without a key, unless that is off."""
    return (
        [] if is_on(settings.lines["V2"].env.get("OPENCODE_DISABLE_FREE_MODELS")) else ["opencode"]
    )


def _keyed(settings: OpenCodeSettings) -> dict[str, Setting]:
    """Return the providers that a variable connects, each with that variable."""
    return {name: key for name, (_, keys) in KNOWN.items() if (key := first_set(settings, keys))}


def _by_default(
    settings: OpenCodeSettings, logins: dict[str, object], *, has_others: bool
) -> Iterator[Endpoint | Finding]:
    """Yield the providers that it could take when no model is set.

    It takes the last model that was used, or any provider that has a key. `opencode run` on V2
    takes the newest model of all, which may be a free one.
    """
    view = settings.view
    state = view.read(own_folder(view, view.env, "state") / "model.json", Role.PRIVATE, Json()).data
    recent = [str(table(each).get("providerID")) for each in _list(state.get("recent"))[:1]]
    enabled = _list(settings.get("enabled_providers").value)
    connected = dict.fromkeys([*recent, *logins, *_keyed(settings), *map(str, enabled)])
    usable = [name for name in connected if _is_usable(settings, name)]
    for name in usable:
        yield from _of_provider(settings, name, None, logins)
    if view.scope == "machine" and not enabled:
        yield from _unseen_logins(settings, has_recent=bool(recent))
    if usable or has_others:
        for name in (e for e in _free(settings) if e not in usable and _is_usable(settings, e)):
            yield from _of_provider(settings, name, None, logins)
        return
    # A repository does not show what a person has connected. With nothing, its free models serve.
    left = KNOWN if view.scope == "repo" else ["opencode"]
    for name in (usable := [each for each in left if _is_usable(settings, each)]):
        yield KNOWN[name][0].endpoint(settings)._replace(by_sign_in=True)
    if not usable:
        yield holds("no provider is both connected and switched on", code="no-provider")


def _unseen_logins(settings: OpenCodeSettings, *, has_recent: bool) -> Iterator[Finding]:
    view = settings.view
    known = {key for _, keys in KNOWN.values() for key in keys}
    sources = [name for name in view.env if name.endswith("_API_KEY") and name not in known]
    sources += map(view.show, unread_databases(settings))
    if sources and not has_recent:
        yield unknown(
            f"no model is set, and {sources[0]} may connect a provider that enforce does not know",
            "set `model` or `enabled_providers`",
            code="provider-untold",
        )


def _of_provider(
    settings: OpenCodeSettings, name: str, cause: Setting | None, logins: dict[str, object]
) -> Iterator[Endpoint | Finding]:
    written, login = _written(settings, name, _ADDRESSES), table(logins.get(name))
    usual = KNOWN[name][0].in_region("*") if name in KNOWN else None
    yield from (each._replace(removable=bool(usual), replaces=usual) for each in written.values())
    if name == "openai" and login.get("type") == "oauth":
        yield Endpoint(services.CHATGPT.url, cause)
    if login.get("enterpriseUrl"):
        yield Endpoint(f"copilot-api.{str(login['enterpriseUrl']).rpartition('://')[2]}", cause)
    # V1 ignores the section `providers`, so an address there leaves it with its usual host.
    options: Key = ("provider", name, "options")
    if (*options, "baseURL") in written or (
        name == "amazon-bedrock" and (*options, "endpoint") in written
    ):
        return
    if name in KNOWN and not _written(settings, name, _OTHER_CODE):
        service = KNOWN[name][0]
        regions = list(_written(settings, name, _REGIONS).values()) if service.regions else []
        yield from (each._replace(url=service.in_region(each.url)) for each in regions)
        if not any(each.cause and each.cause.key[:-1] == options for each in regions):
            yield service.endpoint(settings, cause)
    else:
        yield unknown(
            f"the host of the provider {name} is in a list or a package that enforce does not read",
            f"state it, as provider.{name}.options.baseURL",
            places=cause.at() if cause else (),
            code="host-untold",
            subject=name,
        )


def _written(settings: OpenCodeSettings, name: str, fields: tuple[str, ...]) -> dict[Key, Endpoint]:
    """Return the texts in effect under these names, anywhere in a provider's entry."""
    found: dict[Key, Endpoint] = {}
    for layer in (each for each in settings.layers if each.active):
        for each in (e for s in _SECTIONS for e in addresses_in(layer, (s, name), fields)):
            if each.cause and (url := filled(settings.view, layer, each.url)):
                found[each.cause.key] = each._replace(url=url)
    # A higher layer's empty text takes an address back.
    merged = Layer("merged", settings.merged)
    return {key: each for key, each in found.items() if merged.get(*key)}


def _is_usable(settings: OpenCodeSettings, name: str) -> bool:
    """Return whether either line would use the provider. V2 turns the two lists into policies."""
    enabled = settings.get("enabled_providers").value
    disabled = _list(settings.get("disabled_providers").value)
    if "{" in name or (name not in disabled and (enabled is None or name in _list(enabled))):
        return True
    if "{" in str(enabled):
        return True
    allowed = True
    for layer in in_order_of_authority([e for e in settings.lines["V2"].layers if e.active]):
        if (listed := layer.get("enabled_providers")) is not None:
            allowed = name in _list(listed)
        allowed = allowed and name not in _list(layer.get("disabled_providers"))
        policies = _list(layer.get("experimental", "policies")) + _list(layer.get("policies"))
        for rule in (each for each in map(table, policies) if each.get("action") == "provider.use"):
            if fnmatchcase(name, str(rule.get("resource"))):
                allowed = rule.get("effect") != "deny"
    return allowed


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def lock(settings: OpenCodeSettings, allowed: AllowedHosts) -> Iterator[Edit | Finding]:
    managed = settings.managed_file
    pins = {name: url for name, url in PINNED.items() if allowed.allows(url)}
    edits = []
    if allowed.gateway and allowed.model:
        pins[_GATEWAY] = allowed.gateway
        edits.append(managed.set(("provider", _GATEWAY, "npm"), "@ai-sdk/openai-compatible"))
        edits.append(managed.set(("provider", _GATEWAY, "models", allowed.model), {}))
    unpinned = [
        name
        for name, (service, _) in KNOWN.items()
        if name not in pins and allowed.allows(service.in_region("*"))
    ]
    if not pins and not unpinned:
        yield services.no_address_to_pin("a repository", "a whole URL in `allow`, and `model`")
        return
    enabled = narrowed(managed.get("enabled_providers"), [*pins, *unpinned])
    unpinned = [name for name in unpinned if name in enabled]
    pins = {name: url for name, url in pins.items() if name in enabled}
    for name in pins.keys() - {_GATEWAY}:
        theirs = managed.get("provider", name, "options", "baseURL")
        if isinstance(theirs, str) and allowed.allows(theirs):
            pins[name] = theirs
    edits.append(managed.set(("enabled_providers",), enabled))
    edits += [managed.set(("provider", n, "options", "baseURL"), url) for n, url in pins.items()]
    yield from with_schema(edits)
    if unpinned:
        message = f"a repository can still give {', '.join(unpinned)} another address"
        yield limit(message, route=Route.NETWORK, code="address-unlocked")
    yield limit(
        "a repository can still redirect it with a plugin, or on V2 with one model's own address",
        route=Route.PROGRAM,
        code="plugins-redirect",
    )
