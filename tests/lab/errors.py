class Inconclusive(Exception):
    """The run shows neither a leak nor its absence."""
