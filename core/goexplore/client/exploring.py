"""Client calls that explore workers make."""

from goexplore.client.connection import Connection
from goexplore.protocol import Lease, LeaseRequest, Receipt, Report, Root, Route

_TIMEOUT = 60  # both calls are safe to repeat, so a silent service is retried early


class ExploringApi(Connection):
    def root(self, run_id: int) -> Root:
        return self._binary(Root, "GET", f"/runs/{run_id}/root")

    def route(self, run_id: int, cell_id: int) -> Route:
        """A cell's encoded actions; `run.traits.actions.decode` reads them."""
        return self._binary(Route, "GET", f"/runs/{run_id}/cells/{cell_id}/route")

    def lease(self, run_id: int, request: LeaseRequest) -> Lease:
        return self._binary(Lease, "POST", f"/runs/{run_id}/leases", request, timeout=_TIMEOUT)

    def report(self, run_id: int, report: Report) -> Receipt:
        return self._binary(Receipt, "POST", f"/runs/{run_id}/reports", report, timeout=_TIMEOUT)

    def leave(self, run_id: int, worker: str, error: str | None = None) -> None:
        """Hand back the worker's leases, with the error that stopped it, if any."""
        self.request(
            "POST", f"/runs/{run_id}/exits", json={"worker": worker, "error": error and error[:2000]}
        )
