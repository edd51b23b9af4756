"""What routers are given."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Path, Request

from goexplore_service.config import ServiceConfig
from goexplore_service.launches import Launches
from goexplore_service.replays import Replays
from goexplore_service.runs import Runs
from goexplore_service.simulation.pool import SimulatorPool
from goexplore_service.storage.database import Database


@dataclass
class Context:
    config: ServiceConfig
    database: Database
    simulators: SimulatorPool
    runs: Runs
    launches: Launches = field(default_factory=Launches)
    replays: Replays = field(default_factory=Replays)


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Service = Annotated[Context, Depends(_context)]
Id = Annotated[int, Path(ge=0, lt=2**31)]
