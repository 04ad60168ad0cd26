"""Random set-ups, each judged by `enforce` and tried on the real agent. See docs/verify.md."""
