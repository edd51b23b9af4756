"""Health, readiness, Prometheus metrics and the log of requests."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

from fastapi import FastAPI, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from goexplore.errors import UnavailableError
from goexplore.models import Run
from goexplore.protocol import MEDIA_TYPE
from goexplore_service.context import Context

logger = logging.getLogger(__name__)

REPEAT_SECONDS = 10
"""A route's failures with one status are logged at most this often, since workers retry."""

_WORKERS_ROUTES = ("leave", "release_experience", "save_bonus_model")
"""Their other requests are known by being MessagePack."""
_RUN_METRICS = {
    "frames": (CounterMetricFamily, "Frames explored."),
    "cells": (GaugeMetricFamily, "Cells in the archive."),
    "best_score": (GaugeMetricFamily, "The highest exploration score of any cell."),
    "best_episode_score": (GaugeMetricFamily, "The highest exploration score of a finished episode."),
    "rooms": (GaugeMetricFamily, "Distinct level-and-room pairs."),
    "workers": (GaugeMetricFamily, "Explore workers that hold a lease."),
    "bonus_updates": (CounterMetricFamily, "Updates from the scorer."),
}


def add_monitoring(app: FastAPI, context: Context) -> None:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_RunCollector(context))
    durations = Histogram(
        "goexplore_request_seconds", "Time taken to answer.", ["route", "status"], registry=registry
    )
    app.add_middleware(_RequestMonitor, durations=durations)

    @app.get("/health", include_in_schema=False)
    async def health() -> dict[str, str]:
        return {"status": "alive"}

    @app.get("/ready", include_in_schema=False)
    def ready() -> dict[str, str]:
        try:
            context.database.ping()
        except UnavailableError:
            raise UnavailableError("The database is unavailable.") from None  # anyone may ask: no addresses
        return {"status": "ready"}

    @app.get("/metrics", include_in_schema=False)
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class _RunCollector(Collector):
    def __init__(self, context: Context) -> None:
        self._runs = context.runs

    def collect(self) -> Iterator[Metric]:
        runs: list[Run] | None = None
        with suppress(UnavailableError):
            runs = [self._runs.describe(run) for run in self._runs.records()]
        yield GaugeMetricFamily("goexplore_database_up", "Whether the database answers.", runs is not None)
        for name, (family, meaning) in _RUN_METRICS.items():
            metric = family(f"goexplore_run_{name}", meaning, labels=["run"])
            for run in runs or ():
                if (value := getattr(run, name)) is not None:
                    metric.add_metric([run.name], value)
            yield metric


class _RequestMonitor:
    """Times every request, and logs failures and what people change. Queries and headers are never logged."""

    def __init__(self, app: ASGIApp, durations: Histogram) -> None:
        self._app = app
        self._durations = durations
        self._quiet_until: dict[tuple[str, int], float] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started_at, status = time.monotonic(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        finally:
            route = getattr(scope.get("route"), "name", None) or "other"
            seconds = time.monotonic() - started_at
            self._durations.labels(route, status).observe(seconds)
            level = logging.INFO if self._is_news(scope, route, status) else logging.DEBUG
            if logger.isEnabledFor(level):
                logger.log(level, _describe(scope, status, seconds))

    def _is_news(self, scope: Scope, route: str, status: int) -> bool:
        if status < 400:
            if scope["method"] in ("GET", "HEAD") or route in _WORKERS_ROUTES:
                return False
            return Headers(scope=scope).get("content-type") != MEDIA_TYPE
        now = time.monotonic()
        if now < self._quiet_until.get((route, status), 0):
            return False
        self._quiet_until[route, status] = now + REPEAT_SECONDS
        return True


def _describe(scope: Scope, status: int, seconds: float) -> str:
    client, _ = scope["client"] or ("unknown", 0)
    line = (
        f"{scope['method']} {quote(scope['path'][:200])} from {client}: {status} in {seconds * 1000:.0f} ms"
    )
    problem = scope.get("state", {}).get("problem")
    return f"{line}, {problem[:500]!r}" if problem else line
