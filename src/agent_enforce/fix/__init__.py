"""Plan changes in memory, prove them, write them, undo them."""
