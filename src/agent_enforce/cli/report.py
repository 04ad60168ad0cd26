"""`enforce report FILE...`."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from agent_enforce.cli.invocation import Invocation, require_known
from agent_enforce.cli.options import share
from agent_enforce.fleet.page import as_html
from agent_enforce.fleet.runs import Fleet, Run
from agent_enforce.fleet.views import as_csv, as_json, as_table

View = Callable[[Fleet, bool], Iterator[str]]

FORMAT_HELP = "table (default), json, csv or html"
_VIEWS: dict[str, View] = {"table": as_table, "json": as_json, "csv": as_csv, "html": as_html}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="+",
        type=Path,
        help="the JSON of a check or of a fleet run, or a folder of such files",
    )
    share(parser, "-C", "--strict", "--format", format=FORMAT_HELP)


def run(invocation: Invocation) -> int:
    from agent_enforce.fleet.merging import read_runs

    options, view = invocation.options, chosen_view(invocation)
    runs = read_runs(options.files, invocation.world.cwd)
    if options.strict:
        runs = [each if "error" in each else each | {"strict": True} for each in runs]
    return publish(invocation, runs, view)


def chosen_view(invocation: Invocation) -> View:
    name = invocation.options.format
    name = "table" if name in (None, "text") else name
    require_known("format", name, _VIEWS)
    return _VIEWS[name]


def publish(invocation: Invocation, runs: Iterable[Run], view: View) -> int:
    fleet = Fleet.of(runs, invocation.world.today)
    sys.stdout.writelines(view(fleet, invocation.colour))
    return 0 if fleet.compliant else 1
