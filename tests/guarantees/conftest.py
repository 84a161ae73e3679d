import os

import pytest

pytest.register_assert_rewrite("tests.guarantees.simulation")


@pytest.fixture
def no_flushes(monkeypatch):
    """Only a power cut tells a flushed file from another, so flushing would just slow a test."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
