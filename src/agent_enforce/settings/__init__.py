"""Settings files as layers, and the values in effect."""
