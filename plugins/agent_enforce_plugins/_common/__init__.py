"""What several tools have in common, and the host need not know."""
