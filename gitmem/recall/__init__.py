"""Reading memory: ranking, lifecycle, links, citations and context for a prompt."""
