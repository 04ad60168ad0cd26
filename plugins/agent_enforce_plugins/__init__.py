"""The built-in plugins. Each module or package here is one, unless its name starts with `_`."""
