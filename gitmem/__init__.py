"""Memory for AI agents and their operators: Markdown pages, kept and synced in git."""
