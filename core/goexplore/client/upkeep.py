"""Client calls that copy and repair runs."""

from collections.abc import Callable

from goexplore.client.connection import Connection
from goexplore.models import Run, Verification

_REBUILT_AT_ONCE = 2000


class UpkeepApi(Connection):
    def copy_run(self, run_id: int, to: Connection, name: str | None = None, replace: bool = False) -> Run:
        """Copy a run, with its jobs and policies, to another service. It may go on exploring meanwhile."""
        query = {"replace": replace} | ({} if name is None else {"name": name})
        response = to.upload("/dumps", self.download(f"/runs/{run_id}/dump"), params=query)
        return Run.model_validate_json(response.content)

    def rebuild(self, run_id: int, on_progress: Callable[[int], None] = lambda cells: None) -> Verification:
        """Make every snapshot anew from its actions, with the service's emulator. It is safe to repeat."""
        self.request("POST", f"/runs/{run_id}/emulator")
        checked = 0
        failures: dict[int, str] = {}
        while True:
            query = {"first": checked, "limit": _REBUILT_AT_ONCE}
            part = self._json(Verification, "POST", f"/runs/{run_id}/rebuild", params=query)
            checked += part.checked
            failures |= part.failures
            on_progress(checked)
            if part.checked < _REBUILT_AT_ONCE:
                return Verification(checked=checked, failed=len(failures), failures=failures)
