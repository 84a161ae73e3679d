"""Search, listings, links and the context for a prompt."""
