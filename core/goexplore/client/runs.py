"""Client calls for runs and their cells."""

from collections.abc import Iterator, Sequence
from typing import Any

from goexplore.client.connection import Connection
from goexplore.errors import NotFoundError, unknown_name
from goexplore.models import (
    Cell,
    CellPage,
    ProgressPoint,
    Run,
    RunChanges,
    ServiceInfo,
    Trajectory,
    Verification,
    Worker,
)
from goexplore.options import clean_name
from goexplore.settings import RunSettings

_PAGE = 10_000
_VERIFIED_AT_ONCE = 5000


class RunsApi(Connection):
    def service(self) -> ServiceInfo:
        return self._json(ServiceInfo, "GET", "/service")

    def create_run(self, settings: RunSettings, resume: bool = False) -> Run:
        """Create a run. With `resume`, one of the same name is carried on instead, if its settings agree."""
        body = settings.model_dump(mode="json", exclude_unset=True)
        return self._json(Run, "POST", "/runs", json=body, params={"resume": resume})

    def runs(self) -> list[Run]:
        return self._json(list[Run], "GET", "/runs")

    def run(self, run_id: int) -> Run:
        return self._json(Run, "GET", f"/runs/{run_id}")

    def find_run(self, name: str) -> Run:
        """The run with this name or, failing that, this id."""
        runs = self.runs()
        by_name = {str(run.id): run for run in runs} | {run.name: run for run in runs}
        if found := by_name.get(clean_name(name)):
            return found
        raise NotFoundError(unknown_name("run", name, [run.name for run in runs]))

    def change_run(self, run_id: int, **changes: Any) -> Run:
        """Change any of `frames`, `paused`, `heuristic` and `heuristic_options`."""
        body = RunChanges.parse(changes).model_dump(mode="json", exclude_unset=True)
        return self._json(Run, "PATCH", f"/runs/{run_id}", json=body)

    def delete_run(self, run_id: int) -> None:
        self.request("DELETE", f"/runs/{run_id}")

    def progress(self, run_id: int) -> list[ProgressPoint]:
        return self._json(list[ProgressPoint], "GET", f"/runs/{run_id}/progress")

    def workers(self, run_id: int) -> list[Worker]:
        return self._json(list[Worker], "GET", f"/runs/{run_id}/workers")

    def cells(
        self,
        run_id: int,
        sort: str = "score",
        descending: bool = True,
        where: Sequence[str] = (),
        offset: int = 0,
        limit: int = 100,
    ) -> CellPage:
        """One page of cells. `where` holds conditions such as "room=5" or "score>=100"."""
        query = {
            "sort": sort,
            "descending": descending,
            "where": list(where),
            "offset": offset,
            "limit": limit,
        }
        return self._json(CellPage, "GET", f"/runs/{run_id}/cells", params=query)

    def all_cells(self, run_id: int, where: Sequence[str] = ()) -> Iterator[Cell]:
        """Every matching cell, by id."""
        last = -1
        while cells := self.cells(run_id, "id", False, [*where, f"id>{last}"], limit=_PAGE).cells:
            yield from cells
            last = cells[-1].id

    def cell(self, run_id: int, cell_id: int) -> Cell:
        return self._json(Cell, "GET", f"/runs/{run_id}/cells/{cell_id}")

    def frame_png(self, run_id: int, cell_id: int) -> bytes:
        return self.request("GET", f"/runs/{run_id}/cells/{cell_id}/frame.png").content

    def snapshot(self, run_id: int, cell_id: int) -> bytes:
        """The cell's uncompressed snapshot: for Atari, the bytes that `ale_py.ALEState` takes."""
        return self.request("GET", f"/runs/{run_id}/cells/{cell_id}/snapshot").content

    def trajectory(self, run_id: int, cell_id: int | None = None) -> Trajectory:
        """A cell's trajectory; by default the best one."""
        cell_id = self.run(run_id).best_cell if cell_id is None else cell_id
        return self._json(Trajectory, "GET", f"/runs/{run_id}/cells/{cell_id}/trajectory")

    def explore_from(self, run_id: int, cell_id: int) -> None:
        """Spend the run's next lease on this cell."""
        self.request("POST", f"/runs/{run_id}/cells/{cell_id}/explore")

    def verify(self, run_id: int, sample: int | None = None) -> Verification:
        """Replay every cell, or a random `sample`, from the root and compare it with what is stored."""
        path = f"/runs/{run_id}/verify"
        if sample is not None:
            return self._json(Verification, "POST", path, params={"sample": sample})
        total = Verification(checked=0, failed=0, failures={})
        while True:
            query = {"offset": total.checked, "limit": _VERIFIED_AT_ONCE}
            part = self._json(Verification, "POST", path, params=query)
            failures = total.failures | part.failures
            total = Verification(
                checked=total.checked + part.checked, failed=len(failures), failures=failures
            )
            if part.checked < _VERIFIED_AT_ONCE:
                return total
