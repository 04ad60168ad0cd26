"""The tools' stored copies: listing them, and searching them."""
