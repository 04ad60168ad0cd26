"""Where programs keep their data."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_enforce.api import Store, View


def app_data(view: View, *, windows: str = "LOCALAPPDATA", linux: str = "XDG_DATA_HOME") -> Path:
    """The platform's folder for programs' data, by the variable that names it there."""
    if view.platform == "macos":
        return view.home / "Library/Application Support"
    defaults = {
        "APPDATA": "AppData/Roaming",
        "LOCALAPPDATA": "AppData/Local",
        "XDG_CONFIG_HOME": ".config",
        "XDG_DATA_HOME": ".local/share",
    }
    variable = windows if view.platform == "windows" else linux
    return view.cwd / (view.env.get(variable) or view.home / defaults[variable])


def left_behind(stores: Iterable[Store]) -> Iterator[Store]:
    """The stores at a place that is no longer used. Listed last, they get only unclaimed files."""
    return (each._replace(name=f"earlier {each.name}", on=False, about="other") for each in stores)
