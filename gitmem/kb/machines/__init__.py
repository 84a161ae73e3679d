"""Keeping machines in step: sync, its status, holds and conflicts."""
