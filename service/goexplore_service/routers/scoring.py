"""What the scorer worker calls. Bodies are MessagePack, and models are safetensors."""

from typing import Annotated

import numpy as np
import safetensors.numpy
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from goexplore import protocol
from goexplore.errors import InvalidInputError, NotFoundError, UnavailableError, unknown_name
from goexplore.heuristics import HEURISTICS
from goexplore.scoring import BONUS, MAX_BONUS, MAX_MODEL_BYTES, Bonuses, Experience, ExperienceRequest
from goexplore_service.archive.archive import Archive
from goexplore_service.bodies import read_body, wire_response, wire_schema
from goexplore_service.context import Id, Service
from goexplore_service.storage import bonus_tables

MAX_BONUSES_BYTES = 64 * 2**20

router = APIRouter(prefix="/runs/{run_id}", tags=["scoring"])
Label = Annotated[str, Query(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]


@router.post("/experience", **wire_schema(Experience, ExperienceRequest))
async def take_experience(service: Service, run_id: Id, request: Request) -> Response:
    """Take what workers have seen. The service keeps the last 32 reports' worth, up to 64 MiB."""
    asked = protocol.decode(await read_body(request), ExperienceRequest)

    def take() -> Experience:
        archive = service.runs.archive(run_id)
        with archive.lock:
            claim = archive.experience.claim(asked.scorer)
            return Experience(archive.experience.take() if claim else [], archive.table.key_version, claim)

    return wire_response(await run_in_threadpool(take))


@router.delete("/experience", status_code=204)
def release_experience(service: Service, run_id: Id, scorer: Label) -> None:
    """Give up a claim, so that another scorer can carry on at once."""
    archive = service.runs.archive(run_id)
    with archive.lock:
        archive.experience.release(scorer)


@router.post("/bonuses", status_code=204, openapi_extra=wire_schema(None, Bonuses)["openapi_extra"])
async def post_bonuses(service: Service, run_id: Id, request: Request) -> None:
    """Set cells' bonuses. They live in memory; the scorer posts them again after a restart."""
    bonuses = protocol.decode(await read_body(request, MAX_BONUSES_BYTES), Bonuses)
    await run_in_threadpool(lambda: _set_bonuses(service.runs.archive(run_id), bonuses))


def _set_bonuses(archive: Archive, bonuses: Bonuses) -> None:
    if any(len(packed) % BONUS.itemsize for packed in bonuses.columns.values()):
        raise InvalidInputError(f"Each bonus takes {BONUS.itemsize} bytes: its key and its value.")
    columns = {name: np.frombuffer(packed, BONUS) for name, packed in bonuses.columns.items()}
    if not all(np.all((rows["value"] >= 0) & (rows["value"] <= MAX_BONUS)) for rows in columns.values()):
        raise InvalidInputError(f"A bonus must be a number from 0 to {MAX_BONUS:g}.")
    if bonuses.key_version != archive.table.key_version:
        return
    for name in columns.keys() & {name for bonus in archive.heuristic.bonuses for name in bonus.columns}:
        # Without the lock: a cell's id outlives its key, so a refit meanwhile does no harm.
        owners = archive.table.owners
        ids = np.array([owners.get(key, -1) for key in columns[name]["key"].tolist()], np.intp)
        if (ids >= 0).any():
            archive.set_bonus(name, ids[ids >= 0], columns[name]["value"][ids >= 0])


@router.get("/bonus-model", response_class=Response)
def get_bonus_model(service: Service, run_id: Id, bonus: Label) -> Response:
    """A learned bonus's saved model, as safetensors."""
    run = service.runs.record(run_id)
    with service.database.read() as connection:
        model = bonus_tables.load_model(connection, run_id, bonus)
    if model is None:
        raise NotFoundError(f"The run {run.name!r} has no saved model for {bonus!r}.")
    return Response(model, media_type="application/octet-stream")


@router.put("/bonus-model", status_code=204)
async def save_bonus_model(service: Service, run_id: Id, bonus: Label, request: Request) -> None:
    """Replace a bonus's saved model with the body: safetensors of at most 256 MiB."""
    model = await read_body(request, MAX_MODEL_BYTES)

    def save() -> None:
        archive = service.runs.archive(run_id)
        if bonus not in HEURISTICS.names():
            raise InvalidInputError(unknown_name("bonus", bonus, HEURISTICS.names()))
        try:
            safetensors.numpy.load(model)
        except (safetensors.SafetensorError, KeyError):
            raise InvalidInputError("A bonus's model must be a safetensors file.") from None
        with archive.write_lock:
            if archive.is_closed:
                raise UnavailableError("The run is being reloaded or deleted.")
            with service.database.write() as connection:
                bonus_tables.save_model(connection, run_id, bonus, model)

    await run_in_threadpool(save)
