"""What explore workers call. Bodies are MessagePack."""

from collections.abc import Callable
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from goexplore import protocol
from goexplore.models import WorkerExit
from goexplore.protocol import Lease, LeaseRequest, Receipt, Report, Root
from goexplore_service.archive.archive import Archive
from goexplore_service.bodies import read_body, wire_response, wire_schema
from goexplore_service.context import Context, Id, Service

MAX_REPORT_BYTES = 32 * 2**20

router = APIRouter(prefix="/runs/{run_id}", tags=["exploring"])

_queues: WeakValueDictionary[tuple[int, int, str], CapacityLimiter] = WeakValueDictionary()


async def _in_turn(service: Context, run_id: int, kind: str, call: Callable[[Archive], object]) -> Response:
    """A run takes one lease and one report at a time. More threads would only fight over the interpreter."""
    queue = _queues.setdefault((id(service), run_id, kind), CapacityLimiter(1))
    return wire_response(await to_thread.run_sync(lambda: call(service.runs.archive(run_id)), limiter=queue))


@router.get("/root", **wire_schema(Root))
def get_root(service: Service, run_id: Id) -> Response:
    """Snapshots and frames travel as zstd frames with a checksum, with these as raw-content dictionaries.

    A frame is its height and width (uint16) and a flag byte; then, if the flag is set, 256 RGB colours and
    one index per pixel, or else RGB pixels.
    """
    return wire_response(service.runs.archive(run_id).root)


@router.post("/leases", **wire_schema(Lease, LeaseRequest))
async def take_lease(service: Service, run_id: Id, request: Request) -> Response:
    """Get cells to explore from, and learn what has changed in the archive."""
    asked = protocol.decode(await read_body(request), LeaseRequest)
    return await _in_turn(service, run_id, "lease", lambda archive: archive.lease(asked))


@router.post("/reports", **wire_schema(Receipt, Report))
async def send_report(service: Service, run_id: Id, request: Request) -> Response:
    """Merge a lease's results, of at most 32 MiB. After a 503 or no answer, send the same report again."""
    report = protocol.decode(await read_body(request, MAX_REPORT_BYTES), Report)
    return await _in_turn(service, run_id, "report", lambda archive: archive.report(report))


@router.post("/exits", status_code=204)
def leave(service: Service, run_id: Id, farewell: WorkerExit) -> None:
    """Hand back a worker's leases when it stops."""
    service.runs.archive(run_id).leave(farewell.worker, farewell.error)
