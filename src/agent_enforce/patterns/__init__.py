"""Globs, and whether a tool's patterns cover a policy's."""
