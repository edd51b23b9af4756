"""Policies."""

from fastapi import APIRouter, Response

from goexplore.jobs import Policy
from goexplore_service.context import Id, Service
from goexplore_service.jobs.queue import JobQueue

BINARY = "application/octet-stream"

router = APIRouter(prefix="/policies", tags=["policies"])


@router.get("")
def list_policies(service: Service) -> list[Policy]:
    with JobQueue(service).reading() as store:
        return store.policies()


@router.get("/{policy_id}")
def get_policy(service: Service, policy_id: Id) -> Policy:
    with JobQueue(service).reading() as store:
        return store.policy(policy_id)


@router.get(
    "/{policy_id}/weights.safetensors", response_class=Response, responses={200: {"content": {BINARY: {}}}}
)
def get_weights(service: Service, policy_id: Id) -> Response:
    """The file that `goexplore_robustify.policy.Policy.load` reads."""
    with JobQueue(service).reading() as store:
        weights = store.weights(policy_id)
    disposition = f'attachment; filename="policy-{policy_id}.safetensors"'
    return Response(weights, media_type=BINARY, headers={"Content-Disposition": disposition})
