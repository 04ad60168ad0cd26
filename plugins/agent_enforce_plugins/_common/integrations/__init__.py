"""What the agents' `integrations.entries(settings)` have in common."""
