"""`forbid-global`: terms, such as a client's name, in what loads in other repositories too."""

import re
from collections.abc import Iterator

from agent_enforce.api import (
    Document,
    Finding,
    Key,
    Role,
    Settings,
    fails,
    holds,
    unknown,
    unsupported,
)
from agent_enforce_plugins.instruction_files.literals import private_settings, strings_in
from agent_enforce_plugins.instruction_files.loading import IN_REPOSITORY, Found
from agent_enforce_plugins.integrations.listing import what_runs

_GLOBAL = (Role.USER, Role.MANAGED)
_ADVICE = "move that text to the repository's files"
_ABOUT_ONE_FOLDER = re.compile(r"^projects$|^state$|trusted", re.IGNORECASE)
"""The sections in which an agent notes what it knows of each folder, by its path."""
_NAMED_BY_ITS_PATH = re.compile(r"(?s).*/(?:skills|commands|rules|instructions)/(.+)\.md")


def forbidden(settings: Settings, found: list[Found], terms: list[str]) -> Iterator[Finding]:
    if settings.view.scope == "repo":
        message = "a repository does not show the global files"
        yield unsupported(message, "use machine scope", code="needs-machine")
    for term in terms:
        words = r"[\s_-]*".join(map(re.escape, re.split(r"[\s_-]+", term.strip())))
        pattern = re.compile(rf"(?i)(?<![^\W_]){words}(?![^\W_])")
        failures = list(_in_prompt(settings, found, term, pattern))
        yield from failures
        if not failures:
            yield from _in_names(found, term, pattern)
            yield from _in_other_settings(settings, term, pattern)
    yield holds("no file that loads in other repositories names a forbidden term", code="no-term")


def _in_prompt(
    settings: Settings, found: list[Found], term: str, pattern: re.Pattern[str]
) -> Iterator[Finding]:
    """Yield a failure for each file or setting with the term that is known to reach the model."""
    hits = [
        (each.name, [each.at(hit.start()) for hit in pattern.finditer(each.text)])
        for each in found
        if each.file.role in _GLOBAL
    ]
    for key in settings.view.tool.instruction_keys:
        for entry in settings.per_layer(*key.split(".")):
            is_global = entry.layer and entry.layer.role in (*_GLOBAL, Role.PRIVATE)
            if is_global and pattern.search(str(entry.value)):
                hits.append((str(entry.key[0]), entry.at()))
    for name, places in hits:
        if places:
            message = f'{name} names "{term}", and loads in other repositories'
            subject = f"{name}: {term}"
            yield fails(message, places[:5], advice=_ADVICE, code="global-term", subject=subject)


def _in_names(found: list[Found], term: str, pattern: re.Pattern[str]) -> Iterator[Finding]:
    """Withhold the pass for a skill, command or rule that is named for the term.

    Agents list these by their paths. The folders above do not count, since a home or a
    workspace may be named for its own client.
    """
    for each in found:
        own_name = _NAMED_BY_ITS_PATH.fullmatch(each.file.path.as_posix())
        if each.file.role in _GLOBAL and own_name and pattern.search(own_name[1]):
            name = each.document.shown
            message = f'the name of {name} has "{term}", and may reach the model elsewhere'
            yield unknown(message, "rename it", code="global-name", subject=f"{name}: {term}")


def _in_other_settings(
    settings: Settings, term: str, pattern: re.Pattern[str]
) -> Iterator[Finding]:
    """Withhold the pass for any other setting with the term. Agents tell the model of many."""
    for document, key, value in _global_settings(settings):
        names = [str(part) for part in key]
        if any(map(_ABOUT_ONE_FOLDER.search, names)):
            continue
        if any(map(pattern.search, [*names, value])):
            where = f"{names[0]} in {document.shown}"
            message = f'{where} names "{term}", and may reach the model in other repositories'
            subject = f"{where}: {term}"
            yield unknown(message, advice=_ADVICE, code="global-setting", subject=subject)


def _global_settings(settings: Settings) -> Iterator[tuple[Document, Key, str]]:
    """Yield each text in the user's and the managed settings, with its file and its key."""
    files = [e.document for e in settings.layers if e.document and e.role in _GLOBAL]
    for document in (*files, *private_settings(settings)):
        for key, _, value in strings_in(document.data):
            yield document, key, value
    # A server's name is in its tools' names or texts, and servers can have files of their own.
    for each in what_runs(settings):
        if isinstance(each, Finding) or each.kind not in ("mcp", "lsp") or each.off or not each.key:
            continue
        if each.layer.document and each.layer.role not in IN_REPOSITORY:
            yield each.layer.document, each.key, each.label
