"""Validation, git hooks and the doctor."""
