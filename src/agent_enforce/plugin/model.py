"""The three things that a plugin can hand to the host."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from agent_enforce.formats.base import Key
from agent_enforce.plugin import released
from agent_enforce.plugin.automation import Automation
from agent_enforce.plugin.behaviour import Behaviour
from agent_enforce.plugin.deferred import imported
from agent_enforce.plugin.findings import Finding
from agent_enforce.plugin.home import Home
from agent_enforce.plugin.instructions import InstructionFile
from agent_enforce.plugin.integration import Listed
from agent_enforce.plugin.other_start import OtherStart
from agent_enforce.plugin.profile import Profile
from agent_enforce.plugin.prompt_hook import PromptHook
from agent_enforce.plugin.renamed import renamed_fields
from agent_enforce.plugin.settings import Settings
from agent_enforce.plugin.stores import Records, Store
from agent_enforce.plugin.support import Check, Lock, Support
from agent_enforce.plugin.traces import Client, Trace
from agent_enforce.plugin.transmission import Transmission
from agent_enforce.plugin.view import Presence, View
from agent_enforce.settings.layers import Setting
from agent_enforce.settings.options import Option

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from agent_enforce.drivers.base import BaseDriver

    # With a default, a plain `Tool` stays a valid annotation.
    Loaded = TypeVar("Loaded", bound=Settings, default=Any)
else:
    from typing import TypeVar

    Loaded = TypeVar("Loaded")


class Signs(NamedTuple):
    """How to tell that a tool is in use."""

    repository: tuple[str, ...] = ()
    """The files and folders that show it in use in a repository, named from the root."""
    local: tuple[str, ...] = ()
    """Files inside those folders that belong to one machine."""
    nested: tuple[str, ...] = ()
    """Files, and folders ending in `/`, that give a subfolder settings of its own."""
    mentions: tuple[tuple[str, str], ...] = ()
    """Pairs of a git pathspec, and text that shows the tool in use if such a file holds it."""
    home: tuple[str, ...] = ()
    """The files and folders that show it installed, named from the home folder."""
    commands: tuple[str, ...] = ()
    """The names of its programs on PATH."""
    variables: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    """The npm packages that hold the commands, and so tell their release."""
    plugin_manifests: tuple[str, ...] = ()
    """Files that make a subfolder a plugin which the repository ships, and no place to start."""
    marketplaces: tuple[str, ...] = ()
    """Files at the root that list such folders, as `"./path"`."""
    actions: tuple[str, ...] = ()
    """The GitHub Actions that start it, as `owner/name` in lower case."""
    mentions_at_home: tuple[tuple[str, str], ...] = ()
    """As `mentions`, for files in the home folder."""
    borrowed: tuple[str, ...] = ()
    """Other tools' files that this one reads too. They pass wherever this tool is allowed."""


@renamed_fields(around="wrap_check")
class Tool(NamedTuple, Generic[Loaded]):
    """All that the host knows of one tool. Whatever a rule needs and is not declared is unknown.

    Assign it to a variable before returning it, and mypy checks that each function takes the kind
    of `Settings` that `load` returns.
    """

    id: str
    name: str
    evidence: str
    """What the plugin's knowledge of the tool rests on, beyond `proven`, such as its docs."""
    signs: Signs
    load: Callable[[View], Loaded]
    """Reads the tool's settings, as layers with the lowest first."""
    checks: Mapping[str, Check] = {}
    """The older form of `controls`, with `locks` and `package`."""
    locks: Mapping[str, Lock] = {}
    package: str | None = None
    wrap_check: Callable[[Check], Check] = lambda check: check
    """Wraps each check of the tool's settings, to add what holds for all of them."""
    proven: tuple[str, ...] = ()
    """The releases of the real tool that the plugin was tested against, oldest first."""
    controls: Sequence[Support[Loaded]] = ()
    """For each control: its check, why it is unsupported, or that it does not concern the tool."""
    options: Iterable[Option] = ()
    catalogue: Path | None = None
    """The JSON file that lists all its inputs."""
    instructions: Callable[[Loaded], Iterable[InstructionFile | Finding]] | None = None
    """Yields the files whose text reaches the prompt."""
    instruction_keys: Sequence[str] = ()
    """The dotted keys of settings whose own text reaches the prompt."""
    integrations: Callable[[Loaded], Iterable[Listed]] | None = None
    """Yields the MCP servers, language servers, plugins and hooks that the tool starts."""
    stores: Callable[[Loaded], Iterable[Store]] | None = None
    """Yields the places where the tool keeps copies."""
    sends: Callable[[Loaded], Iterable[Transmission | Finding]] | None = None
    """Yields the content that the tool sends out, besides its requests to the model."""
    captures: Callable[[Loaded], bool | None] | None = None
    """For a memory add-on, returns whether it records sessions started here, or None if unknown."""
    driver: "type[BaseDriver] | None" = None
    """How `enforce verify` runs it."""
    behaviour: Callable[[Loaded], Iterable[Behaviour]] | None = None
    """Yields what is true of a session, which a fix must not change unasked."""
    home: Home | None = None
    """How it is given a home of its own for each client."""
    prompt_hook: PromptHook | None = None
    """How it runs `enforce guard` before each prompt."""
    traces: Callable[[Loaded, Client], Iterable[Trace]] | None = None
    """Yields what it holds of a client's repositories, for `enforce forget` to delete."""
    tried_locks: Sequence[str] = ()
    """The controls, and their aspects, whose lock a test has tried on the real tool, on Linux.

    `enforce export` marks every other lock as resting on docs.
    """
    drop_in: Callable[[View], Path] | None = None
    """Returns the JSON file that `export --drop-in` adds to a managed folder, for locks to edit."""
    profile: Callable[[Loaded], Profile | None] | None = None
    """Returns its managed settings as a profile for this platform, if it reads one."""
    oldest_release: Option | None = None
    """The managed option that keeps an older release from starting."""
    records: Records = Records()
    """How its stored copies name their project and their time."""
    automation: Automation | None = None
    """How it is started in CI and in containers. Without this, no such start is looked for."""
    overrides: Callable[[Loaded, Key], Iterable[Setting | Finding]] | None = None
    """Yields what takes the effect of a key away here, where the catalogue cannot say it.

    That is another setting, or an `unknown` where the cause is no setting.
    """

    @property
    def basis(self) -> str:
        """Return what the verdicts on this tool rest on, as reports say it."""
        ran = f"proven on {' and '.join(self.proven)}" if self.proven else ""
        return "; ".join(filter(None, (ran, self.evidence)))

    def presence(self, *, in_repository: bool = True, on_machine: bool = True) -> Presence:
        signs = self.signs
        return Presence(self.id, in_repository, on_machine, signs.commands, signs.packages)

    def support(self, control: str) -> Support[Loaded] | None:
        """Return what the tool declares for a control, or None if it declares nothing."""
        return next((each for each in self.controls if each.control == control), None)

    def part(self, module: str, name: str) -> Any:
        """Return a declared function by its older address, such as `("stores", "stores")`."""
        if field := released.PARTS.get((module, name)):
            return imported(getattr(self, field)) or None
        if name in ("check", "lock") and (support := self.support(module.replace("_", "-"))):
            return getattr(support, name)
        return released.member(self.package, module, name)


@renamed_fields(dictates="policy_chooses_fix")
class Control(NamedTuple):
    """Something that a rule can demand, such as `memory` or `deny-read`."""

    id: str
    schema: Mapping[str, Any]
    """The JSON Schema of the value in a policy. `{"$ref": "#/$defs/tool"}` is any tool's id."""
    parse: Callable[[Any], Any] = lambda value: value
    """Turns the validated value into what checks receive. It may raise ValueError."""
    checks: Mapping[str, Check] = {}
    """Checks by tool id, for tools that bring none of their own. A tool with neither is unknown.

    The check under `"*"` is for any tool, and yields nothing for one that the rule is not about.
    """
    locks: Mapping[str, Lock] = {}
    about_settings: bool = True
    """Whether layers or launch flags affect it. If not, `Tool.wrap_check` is left out."""
    policy_chooses_fix: bool = False
    """Whether the rule says what the fix writes, so that a repository could write anything."""
    samples: Callable[[str], Mapping[str, Any]] | None = None
    """Returns the values that `enforce coverage` tries on a tool, by the name of their row.

    Without it, the schema's first example is tried.
    """
    adds_to: Mapping[str, Callable[[Tool], Check | None]] = {}
    """Functions that make a further check for a tool, by the id of the control that it joins.

    The id may be this control's own.
    """
    aspects: Callable[[Any], Iterable[str]] = lambda want: ()
    """Returns further names that a catalogue can use for a value, such as `deny-read:shell`."""
    further_checks: Sequence[Check] = ()
    """Checks that are added for every tool. They can withhold a pass, and never give one."""
    for_every_tool: bool = False
    """Whether a committed file can fail it even if no tool in use here loads that file."""
    consequences: Callable[[Settings, Any], Iterable[str]] = lambda settings, want: ()
    """Returns what meeting the value changes, whatever the tool. Each fix reports these too."""
    undone_by_settings: bool = False
    """Whether settings can undo it, although it is not `about_settings`.

    It then gets the failures and doubts that `Tool.wrap_check` adds, but not the limits.
    """
    other_starts: Callable[[Settings], Sequence[OtherStart]] | None = None
    """Returns further ways in which people start the tool. A rule is judged again for each."""


class Reporter(NamedTuple):
    """An output format, which `--format` selects by its id."""

    id: str
    render: Callable[[Any, bool], str]
    """It takes the `Report` and whether colour is wanted, and returns the text to print."""
