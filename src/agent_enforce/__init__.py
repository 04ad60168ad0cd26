"""Check and fix the settings that AI coding agents really use. Plugins import `api`."""

__version__ = "0.1.0"
