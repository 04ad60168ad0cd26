"""Rules and settings in, results out. Nothing here writes."""
