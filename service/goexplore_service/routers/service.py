"""The service itself."""

from fastapi import APIRouter, Request

import goexplore
from goexplore.models import Launch, ServiceInfo
from goexplore_service.context import Service

router = APIRouter(tags=["service"])


@router.get("/service")
async def get_service(service: Service) -> ServiceInfo:
    return ServiceInfo(version=goexplore.__version__, starts_workers=service.launches.has_launcher)


@router.post("/launches", status_code=202)
def launch_workers(service: Service, launch: Launch, request: Request) -> None:
    """Ask `goexplore run`, if that is what started this service, for workers."""
    if launch.worker == "explore":
        service.runs.record(launch.run)
    service.launches.add(launch, str(request.base_url).rstrip("/"))
