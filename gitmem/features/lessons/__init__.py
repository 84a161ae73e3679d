"""Lessons: feedback is recorded as signals, which are counted into standing guidance."""
