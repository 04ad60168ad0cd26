"""A fleet as one HTML page that needs nothing else. The script builds it from the data, as text."""

import base64
import hashlib
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Any

from agent_enforce.fleet.runs import Fleet, Run, fails_run, other_warnings, shown_status
from agent_enforce.fleet.views import inert_json, location_text


def as_html(fleet: Fleet, colour: bool) -> Iterator[str]:
    html, style, script = (
        Path(__file__).with_name(f"page.{kind}").read_text("ascii")
        for kind in ("html", "css", "js")
    )
    yield Template(html).substitute(
        style=style,
        style_hash=_digest(style),
        script=script,
        script_hash=_digest(script),
        data=inert_json(_data(fleet)),
    )


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(fleet: Fleet) -> dict[str, Any]:
    """Each distinct result is written once, and a run lists its results by number."""
    numbers: dict[tuple[int, bool], int] = {}
    results: list[dict[str, Any]] = []

    def number(result: dict[str, Any], run: Run) -> int:
        key = (id(result), run["strict"])
        if key not in numbers:
            numbers[key] = len(results)
            results.append(
                result
                | {
                    "status": shown_status(result),
                    "blocks": fails_run(result, run["strict"]),
                    "locations": [
                        [location_text(each), each.get("note", "")] for each in result["locations"]
                    ],
                }
            )
        return numbers[key]

    shown = ("repository", "path", "machine", "date", "scope", "outcome", "tags", "error")
    runs = [
        {name: run[name] for name in shown if run.get(name)}
        | {"warnings": other_warnings(run)}
        | {"results": [number(result, run) for result in run.get("results", ())]}
        for run in fleet.runs
    ]
    return {
        "date": str(fleet.today),
        "policies": fleet.policies(),
        "exceptions": fleet.exceptions(),
        "results": results,
        "runs": runs,
    }
