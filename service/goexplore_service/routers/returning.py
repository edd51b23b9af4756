"""The policy of a run that returns to its cells without restoring them."""

import safetensors
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from goexplore.errors import ConflictError, InvalidInputError, UnavailableError
from goexplore.scoring import MAX_MODEL_BYTES
from goexplore_service.bodies import read_body
from goexplore_service.context import Id, Service
from goexplore_service.storage.bonus_tables import load_model, save_model

MODEL_NAME = "return policy"
"""It is stored beside the models of the run's learned bonuses."""

router = APIRouter(prefix="/runs/{run_id}/return-policy", tags=["exploring"])


@router.get("", response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}})
def get_return_policy(service: Service, run_id: Id) -> Response:
    """The latest checkpoint and its routes, as safetensors. It is empty until the first is saved."""
    service.runs.record(run_id)
    with service.database.read() as connection:
        return Response(load_model(connection, run_id, MODEL_NAME), media_type="application/octet-stream")


@router.put("", status_code=204)
async def save_return_policy(service: Service, run_id: Id, request: Request) -> None:
    """Replace the checkpoint with the body: safetensors of at most 256 MiB."""
    checkpoint = await read_body(request, MAX_MODEL_BYTES)

    def save() -> None:
        archive = service.runs.archive(run_id)
        if archive.run.settings.return_by == "restore":
            raise ConflictError(f"The run {archive.run.name!r} restores its cells and has no policy.")
        try:
            safetensors.deserialize(checkpoint)  # type: ignore[no-untyped-call]
        except safetensors.SafetensorError:
            raise InvalidInputError("A checkpoint must be a safetensors file.") from None
        with archive.write_lock:
            if archive.is_closed:
                raise UnavailableError("The run is being reloaded or deleted.")
            with service.database.write() as connection:
                save_model(connection, run_id, MODEL_NAME, checkpoint)

    await run_in_threadpool(save)
