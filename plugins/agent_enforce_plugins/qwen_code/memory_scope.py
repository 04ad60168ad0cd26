"""`memory-scope: repository`. The user tier has no switch of its own, so memory must be off."""

from collections.abc import Iterator

from agent_enforce.api import Edit, Finding, fails, holds, limit
from agent_enforce_plugins.qwen_code.layers import QwenSettings
from agent_enforce_plugins.qwen_code.memory import MASTER, forced_off, mem0, team_switch, why_on


def check(settings: QwenSettings, want: object) -> Iterator[Finding]:
    master, mode = settings.flag(*MASTER, default=True), forced_off(settings)
    yield from mem0(settings, "notes go to a Mem0 server, which other projects can search")
    if mode or not master.value:
        yield holds("auto memory is off, its user and team tiers with it", (mode or master).at())
        yield limit("/remember or write_file can still add to the user tier")
        return
    team = team_switch(settings, "enableTeamMemory", "QWEN_CODE_MEMORY_TEAM")
    yield fails(
        "auto memory keeps a user tier that every project loads" + ", and a team tier" * team.value,
        why_on(settings, master) + settings.blame(team) * team.value,
        settings.switch_off(master)._replace(unsafe=True),
    )


def lock(settings: QwenSettings, want: object) -> Iterator[Edit | Finding]:
    yield from settings.locked({MASTER: False})
    yield limit("the user tier has no switch of its own, so this switches all auto memory off")
    yield limit("a user can still set up Mem0")
