"""Exploring and scoring in turns, for comparisons that must not depend on how fast the machine is."""

import threading
from typing import TYPE_CHECKING

from goexplore.client import Client
from goexplore.models import Run
from goexplore.protocol import Lease, Report
from goexplore_explore.explorer import Explorer
from goexplore_explore.worker import Assignment

if TYPE_CHECKING:
    from goexplore_explore.scorer import Scorer


class _Lockstep(Assignment):
    """Lets a scorer learn from each report before the next lease is asked for."""

    scorer: "Scorer | None" = None

    def _exchange(self, explorer: Explorer, report: Report | None) -> Lease:
        if report is not None and self.scorer:
            self._client.report(self.run.id, report)
            self.scorer.take_turn(self.run)
            report = None
        return super()._exchange(explorer, report)


def explore_in_lockstep(
    client: Client, run_id: int, name: str = "lockstep", stop: threading.Event | None = None
) -> Run:
    """Explore a run to its budget. The same settings give the same archive, learned bonuses included."""
    stop = stop or threading.Event()
    assignment = _Lockstep(client, client.run(run_id), name, stop)
    if assignment.run.needs_scorer:
        from goexplore_explore.scorer import Scorer  # torch takes seconds to load

        assignment.scorer = Scorer(client, run_id, name)
    while not stop.is_set() and assignment.take_turn() != "finished":
        pass
    if assignment.scorer:
        assignment.scorer.close()
    return client.run(run_id)
