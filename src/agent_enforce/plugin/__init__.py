"""What a plugin hands over, and how the host finds it."""
