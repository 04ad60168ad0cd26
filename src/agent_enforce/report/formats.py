"""The built-in values of `--format`, registered as any plugin's would be."""

from agent_enforce.plugin.hooks import hookimpl
from agent_enforce.plugin.model import Reporter
from agent_enforce.report import json_report, text


@hookimpl
def enforce_reporters() -> list[Reporter]:
    return [Reporter("text", text.render), Reporter("json", json_report.render)]
