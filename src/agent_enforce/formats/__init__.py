"""File formats: parse, find a key's position, and make the smallest edit."""
