"""Client calls for runs that return with a policy."""

from goexplore.client.connection import Connection


class ReturningApi(Connection):
    def return_policy(self, run_id: int) -> bytes | None:
        """The run's latest checkpoint as safetensors, with its routes, if there is one."""
        return self.request("GET", f"/runs/{run_id}/return-policy").content or None

    def save_return_policy(self, run_id: int, checkpoint: bytes) -> None:
        self.request("PUT", f"/runs/{run_id}/return-policy", content=checkpoint)
