"""Fetch, check, merge and push."""
