"""The server's figures, in Prometheus's text format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import generate_latest

from gitmem.features.status import Status

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_SECONDS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        labels = ["method", "route"]
        self._requests = Counter(
            "gitmem_http_requests", "Requests answered.", [*labels, "status"], registry=registry
        )
        self._seconds = Histogram(
            "gitmem_http_request_duration_seconds",
            "The latency of requests.",
            labels,
            buckets=_SECONDS,
            registry=registry,
        )
        ProcessCollector(registry=registry)

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        # A client can invent methods, and each label is kept for ever.
        method = method if method in HTTPMethod.__members__ else "OTHER"
        self._requests.labels(method, route, str(status)).inc()
        self._seconds.labels(method, route).observe(seconds)

    def render(self, status: Status, now: datetime) -> bytes:
        return generate_latest(_Health(status, now)) + generate_latest(self._registry)


@dataclass(frozen=True)
class _Health:
    status: Status
    now: datetime

    def collect(self) -> Iterator[GaugeMetricFamily]:
        status = self.status
        for name, text, value in (
            ("pages", "Pages that the caller may read.", status.pages),
            ("sync_lag_seconds", "Since the last sync; 0 with no remote.", self._sync_lag()),
            ("unpushed_commits", "Commits that the remote lacks.", status.ahead),
            ("unmerged_commits", "Commits fetched and not yet merged.", status.behind),
            ("conflicts", "Conflict copies that wait to be resolved.", len(status.conflicts)),
            ("held_files", "Files on hold.", len(status.held)),
            ("problems", "Problems that `gitmem status` lists.", len(status.problems)),
            ("proposals", "Writes that wait for an owner.", status.proposals),
            ("index_lag_pages", "Pages that the stored index lacks.", status.index_lag),
        ):
            yield GaugeMetricFamily(f"gitmem_{name}", text, value)
        state = GaugeMetricFamily("gitmem_sync_state", "1 for the current state.", labels=["state"])
        state.add_metric([status.state], 1)
        yield state

    def _sync_lag(self) -> float:
        """A remote that has never answered has been missed for as long as the daemon has run."""
        status = self.status
        since = status.synced_at or (status.daemon and status.daemon.since)
        if status.state == "local" or not since:
            return 0
        return max((self.now - datetime.fromisoformat(since)).total_seconds(), 0)
