"""The tests that cannot run under Wine, with the reason."""

FILES = {}
TESTS = {}
