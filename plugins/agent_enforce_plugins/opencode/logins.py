"""The providers that a person has signed in to. V1 keeps them in a file, and V2 in its database."""

from pathlib import Path

from agent_enforce.api import Json, MalformedError, Role, View
from agent_enforce_plugins.opencode.environment import own_folder
from agent_enforce_plugins.opencode.settings import OpenCodeSettings

_LOGINS = """
    SELECT integration_id, json_extract(value, '$.type'),
        json_extract(value, '$.metadata.enterpriseUrl')
    FROM credential WHERE integration_id IS NOT NULL
"""
_V2_HAS_RUN = "SELECT name FROM sqlite_master WHERE name = 'session_v2'"


def all_logins(settings: OpenCodeSettings) -> dict[str, object]:
    """Return the logins of both lines by provider, in the form of V1's file."""
    logins = logins_of_v1(settings.view)
    for database in _databases(settings):
        for name, kind, address in settings.view.rows(database, _LOGINS) or ():
            if name not in logins or kind == "oauth":  # only that kind moves the host
                logins[str(name)] = {"type": kind, "enterpriseUrl": address}
    return logins


def may_be_logged_in_on_v2(settings: OpenCodeSettings, name: str) -> bool:
    """V2 takes over V1's logins once at most, so after its first run only its own count."""
    view = settings.view
    own = [path for path in _databases(settings) if view.rows(path, _V2_HAS_RUN)]
    names = [row[0] for path in own for row in view.rows(path, _LOGINS) or ()]
    return name in (names if own else logins_of_v1(view)) or bool(unread_databases(settings))


def unread_databases(settings: OpenCodeSettings) -> list[Path]:
    view = settings.view
    may_be_v2s = (path for path in _databases(settings) if view.rows(path, _V2_HAS_RUN) != [])
    return [path for path in may_be_v2s if view.rows(path, _LOGINS) is None]


def _databases(settings: OpenCodeSettings) -> list[Path]:
    """Return the database of each release channel, or the one that a variable names."""
    view, env = settings.view, settings.lines["V2"].env
    data = own_folder(view, env, "data")
    if moved := env.get("OPENCODE_DB"):
        return [data / moved] if view.exists(data / moved) else []
    return [data / name for name in view.names(data) if name.endswith(".db")]


def logins_of_v1(view: View) -> dict[str, object]:
    try:
        logins = Json().parse(view.env.get("OPENCODE_AUTH_CONTENT") or "{}")
    except (MalformedError, RecursionError, ValueError):
        logins = {}
    path = own_folder(view, view.env, "data") / "auth.json"
    return dict(logins or view.read(path, Role.PRIVATE, Json()).data)
