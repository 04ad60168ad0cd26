"""What takes the effect of a key away, where that depends on a value or on another file."""

from collections.abc import Iterator

from agent_enforce.api import Key, Setting, lookup
from agent_enforce_plugins.opencode import options
from agent_enforce_plugins.opencode.agent_files import AgentFile
from agent_enforce_plugins.opencode.gates import Gate, Permissions, strictness
from agent_enforce_plugins.opencode.outbound import ENDPOINT
from agent_enforce_plugins.opencode.rules import Rule, entries
from agent_enforce_plugins.opencode.settings import OpenCodeSettings


def overrides(settings: OpenCodeSettings, key: Key) -> Iterator[Setting]:
    if key == ("model",):
        yield from _model_of_the_main_agent(settings)
    elif key == options.OPEN_TELEMETRY.key and not settings.option(options.OPEN_TELEMETRY).value:
        yield settings.variable(ENDPOINT)  # V2 then exports the prompt, whatever the key says
    elif (
        key[0] == "mcp" and key[2:] == ("enabled",) and settings.get(*map(str, key)).value is False
    ):
        namesake = settings.get("mcp", "servers", str(key[1]))
        if lookup(namesake.value, ("disabled",)) is not True:
            yield namesake
    else:
        for gate in Permissions.of(settings).of_each_agent:
            for own in gate.all_rules:
                if own.key[: len(key)] == key and _is_in_effect(settings, own):
                    yield from (Setting(e.key, e.effect, e.layer) for e in _loosening(gate, own))


def _model_of_the_main_agent(settings: OpenCodeSettings) -> Iterator[Setting]:
    main, general = settings.get("default_agent").value or "build", settings.get("model").value
    layers = [layer for line in settings.lines.values() for layer in line.in_order if layer.active]
    for layer in layers:
        for section in ("agent", "mode", "agents"):
            for name, key in entries(layer, section):
                if name == main and layer.get(*key, "model") != general:
                    yield Setting((*key, "model"), layer.get(*key, "model"), layer)


def _is_in_effect(settings: OpenCodeSettings, rule: Rule) -> bool:
    """Return whether the merged settings have this rule, and not another value at its key."""
    if rule.layer is None or isinstance(rule.layer, AgentFile):
        return False
    return bool(lookup(settings.merged, rule.key) == rule.layer.get(*rule.key))


def _loosening(gate: Gate, own: Rule) -> Iterator[Rule]:
    """Yield the later rules that allow more than this one, for all that it matches or for a part.

    A narrower rule in the same table is an exception that its author meant, and does not count.
    """
    action, own = gate.named(own.action), gate.at_home(own)
    patterns = (each.pattern for each in gate.rules_for(action))
    for text in filter(own.glob(gate.fold_case).matches, patterns):
        deciding = gate.rule_on(action, text)
        is_beside = deciding.key[:-1] == own.key[:-1] and not isinstance(deciding.layer, AgentFile)
        is_exception = is_beside and not deciding.glob(gate.fold_case).matches(own.pattern)
        if deciding.layer and strictness(deciding) < strictness(own) and not is_exception:
            yield deciding
