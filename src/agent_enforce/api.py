"""All that a plugin needs, and all that it may import. See docs/plugins.md."""

from agent_enforce.credentials.detector import Credential, credentials_in, literal_credential
from agent_enforce.formats.base import (
    BOM,
    MISSING,
    Change,
    Data,
    Format,
    Key,
    MalformedError,
    Span,
    dotted,
    lookup,
    newline_of,
    same,
)
from agent_enforce.formats.json_text import Json
from agent_enforce.formats.lines import Lines
from agent_enforce.formats.markdown import Markdown, without_fences
from agent_enforce.formats.toml_text import Toml
from agent_enforce.judge.results import Report, Result
from agent_enforce.patterns.gitignore import Gitignore
from agent_enforce.patterns.globs import Glob, expand_braces, flat_glob, path_glob
from agent_enforce.patterns.names import HiddenNames, name_glob
from agent_enforce.patterns.paths import Coverage, DeniedPaths, Gap, PathPattern
from agent_enforce.plugin.deferred import deferred
from agent_enforce.plugin.findings import (
    Finding,
    Fix,
    Status,
    fails,
    holds,
    limit,
    unknown,
    unsupported,
)
from agent_enforce.plugin.hooks import hookimpl
from agent_enforce.plugin.instructions import Budget, Imports, InstructionFile
from agent_enforce.plugin.integration import Integration, Listed
from agent_enforce.plugin.model import Check, Control, Reporter, Signs, Tool
from agent_enforce.plugin.stores import AddOn, Store
from agent_enforce.settings.document import Document, Edit, Place, Role
from agent_enforce.settings.layers import Layer, Merge, Setting, Settings
from agent_enforce.settings.release import Release, find_release, version_key
from agent_enforce.settings.shapes import Violation, load_shape, violations
from agent_enforce.settings.view import View

__all__ = [
    "BOM",
    "MISSING",
    "AddOn",
    "Budget",
    "Change",
    "Check",
    "Control",
    "Coverage",
    "Credential",
    "Data",
    "DeniedPaths",
    "Document",
    "Edit",
    "Finding",
    "Fix",
    "Format",
    "Gap",
    "Gitignore",
    "Glob",
    "HiddenNames",
    "Imports",
    "InstructionFile",
    "Integration",
    "Json",
    "Key",
    "Layer",
    "Lines",
    "Listed",
    "MalformedError",
    "Markdown",
    "Merge",
    "PathPattern",
    "Place",
    "Release",
    "Report",
    "Reporter",
    "Result",
    "Role",
    "Setting",
    "Settings",
    "Signs",
    "Span",
    "Status",
    "Store",
    "Toml",
    "Tool",
    "View",
    "Violation",
    "credentials_in",
    "deferred",
    "dotted",
    "expand_braces",
    "fails",
    "find_release",
    "flat_glob",
    "holds",
    "hookimpl",
    "limit",
    "literal_credential",
    "load_shape",
    "lookup",
    "name_glob",
    "newline_of",
    "path_glob",
    "same",
    "unknown",
    "unsupported",
    "version_key",
    "violations",
    "without_fences",
]
