"""The typed client through which everything but the service reaches the archive."""

from goexplore.client.exploring import ExploringApi
from goexplore.client.jobs import JobsApi
from goexplore.client.replays import ReplaysApi
from goexplore.client.returning import ReturningApi
from goexplore.client.runs import RunsApi
from goexplore.client.scoring import ScoringApi
from goexplore.client.upkeep import UpkeepApi

__all__ = ["Client"]


class Client(RunsApi, ExploringApi, ScoringApi, JobsApi, ReturningApi, UpkeepApi, ReplaysApi):
    """A connection to a service: `Client("http://127.0.0.1:8000").runs()`.

    Failures raise `goexplore.errors.GoExploreError` with the service's own sentence.
    """
