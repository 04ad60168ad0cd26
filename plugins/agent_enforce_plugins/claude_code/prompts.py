"""The other texts that reach the model: subagents, commands, skills, styles and workflows."""

from collections.abc import Iterator

from agent_enforce.api import Finding, InstructionFile, Markdown, Role, View
from agent_enforce_plugins._common.instruction_files import front_matter, role_of
from agent_enforce_plugins._common.shell.printing import COMMAND_OUTPUT
from agent_enforce_plugins.claude_code import options
from agent_enforce_plugins.claude_code.customisations import Text, scripts_and_tasks, texts
from agent_enforce_plugins.claude_code.mentions import inline_commands, named_files
from agent_enforce_plugins.claude_code.read_rules import ReadTool
from agent_enforce_plugins.claude_code.settings import ClaudeSettings


def files(settings: ClaudeSettings, reader: ReadTool) -> Iterator[InstructionFile | Finding]:
    """Yield each such file. No Read rule keeps one from loading."""
    view, agents = settings.view, texts(settings, "agents")
    invoked = [*texts(settings, "commands"), *texts(settings, "skills")]
    styles = (each for each in texts(settings, "outputStyles") if _is_selected(settings, each))
    yield from map(_prompt, (*invoked, *agents, *styles, *scripts_and_tasks(settings)))
    expanded = {
        each: view.read(each.path, role_of(view, each.path), Markdown()).text or ""
        for each in invoked
    }
    expanded |= {each: str(front_matter(view, each.path, "initialPrompt") or "") for each in agents}
    for text, content in expanded.items():
        yield from _taken_in(view, text, content, reader)
    if any(map(inline_commands, expanded.values())):
        yield COMMAND_OUTPUT


def _prompt(text: Text) -> InstructionFile:
    return InstructionFile(text.path, text.role, "prompt", at_start=text.at_start)


def _taken_in(view: View, text: Text, content: str, reader: ReadTool) -> Iterator[InstructionFile]:
    """Yield the files that the content names. A Read rule stops a mention, and a `cat` too."""
    for path in named_files(view, content, text.path):
        if reader.denies(path):
            continue
        if view.in_root(path):
            role = role_of(view, path)
        else:
            role = Role.PRIVATE if view.in_root(text.path) else text.role
        yield InstructionFile(path, role, "prompt", text.at_start, causes=(view.place(text.path),))


def is_forced(view: View, style: Text) -> bool:
    return front_matter(view, style.path, "force-for-plugin") not in (None, False)


def _is_selected(settings: ClaudeSettings, style: Text) -> bool:
    view = settings.view
    if is_forced(view, style):
        return True
    selected = str(settings.value(options.OUTPUT_STYLE) or "").lower()
    names = (style.path.stem.lower(), str(front_matter(view, style.path, "name")).lower())
    return selected in names or selected.rpartition(":")[2] in names
