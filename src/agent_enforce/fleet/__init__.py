"""Many repositories, or many runs, as one report."""
