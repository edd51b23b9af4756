"""Copying a whole run between services, which is also how it is backed up."""

from tempfile import TemporaryFile
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from goexplore.errors import UnavailableError
from goexplore.models import Run
from goexplore.options import Name
from goexplore_service.bodies import stream_body
from goexplore_service.context import Id, Service
from goexplore_service.copying.dumping import dump_run
from goexplore_service.copying.restoring import restore_run

MAX_DUMP_BYTES = 64 * 2**30
_MEDIA_TYPE = "application/octet-stream"
_DUMP = {"content": {_MEDIA_TYPE: {"schema": {"type": "string", "format": "binary"}}}}

router = APIRouter(tags=["runs"])


@router.get("/runs/{run_id}/dump", response_class=StreamingResponse, responses={200: _DUMP})
def get_dump(service: Service, run_id: Id) -> StreamingResponse:
    """The whole run at one moment, with its jobs and policies, for a service of the same release."""
    return StreamingResponse(dump_run(service.database, service.runs.record(run_id)), media_type=_MEDIA_TYPE)


@router.post("/dumps", status_code=201, openapi_extra={"requestBody": {"required": True, **_DUMP}})
async def restore_dump(
    service: Service,
    request: Request,
    name: Annotated[Name | None, Query(description="By default, the name that it has.")] = None,
    replace: Annotated[bool, Query(description="Delete a run of the same name afterwards.")] = False,
) -> Run:
    """Make a run from a dump of at most 64 GiB."""
    try:
        # Received in full first: a slow sender must not hold up everyone else's writes.
        with TemporaryFile() as dump:
            async for chunk in stream_body(request, MAX_DUMP_BYTES):
                await run_in_threadpool(dump.write, chunk)
            dump.seek(0)
            run_id = await run_in_threadpool(restore_run, service, dump, name, replace)
    except OSError as error:
        raise UnavailableError(f"The service cannot hold the dump in its TMPDIR: {error.strerror}.") from None
    return await run_in_threadpool(lambda: service.runs.describe(service.runs.record(run_id)))
