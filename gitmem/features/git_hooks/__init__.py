"""The git hooks and the merge driver: installing them, and what they do."""
