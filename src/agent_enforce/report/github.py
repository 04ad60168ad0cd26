"""Workflow commands, which GitHub Actions shows as annotations."""

from agent_enforce.judge.results import Report, Result
from agent_enforce.plugin.findings import Status
from agent_enforce.report.sarif import in_repository, level_of, message_of
from agent_enforce.report.terminal import Pen, printable
from agent_enforce.report.text import summary


def render(report: Report, colour: bool) -> str:
    shortfalls = [each for each in report.results if each.status is not Status.PASS]
    lines = [_annotation(each, report.strict) for each in shortfalls]
    lines += [_command("warning", {"title": "enforce"}, [each]) for each in report.warnings]
    return "\n".join([*lines, summary(report, Pen(False))])


def _annotation(result: Result, strict: bool) -> str:
    properties: dict[str, object] = {}
    if place := next(filter(in_repository, result.locations), None):
        properties = {"file": place.path, "line": place.line, "col": place.column}
    properties["title"] = result.rule.id
    elsewhere = [f"see: {each} {each.note}" for each in result.locations if each != place]
    level = level_of(result, strict).replace("note", "notice")
    return _command(level, properties, [*message_of(result), *elsewhere])


def _command(level: str, properties: dict[str, object], lines: list[str]) -> str:
    pairs = (
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{level} {','.join(pairs)}::{'%0A'.join(map(_escaped, lines))}"


def _escaped(text: object) -> str:
    return printable(str(text).rstrip()).replace("%", "%25")
