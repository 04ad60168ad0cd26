"""The built-in values of `--format`, registered as any plugin's would be."""

from importlib import import_module

from agent_enforce.judge.results import Report
from agent_enforce.plugin.hooks import hookimpl
from agent_enforce.plugin.model import Reporter

_MODULES = {"text": "text", "json": "json_report", "sarif": "sarif", "github": "github"}


def _imported_on_use(id: str) -> Reporter:
    def render(report: Report, colour: bool) -> str:
        return str(import_module(f"agent_enforce.report.{_MODULES[id]}").render(report, colour))

    return Reporter(id, render)


@hookimpl
def enforce_reporters() -> list[Reporter]:
    return list(map(_imported_on_use, _MODULES))
