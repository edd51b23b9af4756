"""Client calls for heuristics, and those that the scorer worker makes."""

from goexplore import protocol
from goexplore.client.connection import Connection
from goexplore.errors import NotFoundError
from goexplore.scoring import Bonuses, CellWeight, Experience, ExperienceRequest, HeuristicInfo, WeightPage


class ScoringApi(Connection):
    def heuristics(self) -> list[HeuristicInfo]:
        return self._json(list[HeuristicInfo], "GET", "/heuristics")

    def weight(self, run_id: int, cell_id: int) -> CellWeight:
        """A cell's current selection weight and its parts."""
        return self._json(CellWeight, "GET", f"/runs/{run_id}/cells/{cell_id}/weight")

    def weights(self, run_id: int, offset: int = 0, limit: int = 100_000, parts: bool = False) -> WeightPage:
        query = {"offset": offset, "limit": limit, "parts": parts}
        return self._json(WeightPage, "GET", f"/runs/{run_id}/weights", params=query)

    def take_experience(self, run_id: int, scorer: str) -> Experience:
        return self._binary(Experience, "POST", f"/runs/{run_id}/experience", ExperienceRequest(scorer))

    def post_bonuses(self, run_id: int, bonuses: Bonuses) -> None:
        headers = {"Content-Type": protocol.MEDIA_TYPE}
        self.request("POST", f"/runs/{run_id}/bonuses", content=protocol.encode(bonuses), headers=headers)

    def bonus_model(self, run_id: int, bonus: str) -> bytes | None:
        """The bonus's saved model as safetensors, if it has one."""
        try:
            return self.request("GET", f"/runs/{run_id}/bonus-model", params={"bonus": bonus}).content
        except NotFoundError:
            return None

    def save_bonus_model(self, run_id: int, bonus: str, model: bytes) -> None:
        self.request("PUT", f"/runs/{run_id}/bonus-model", params={"bonus": bonus}, content=model)

    def release_experience(self, run_id: int, scorer: str) -> None:
        self.request("DELETE", f"/runs/{run_id}/experience", params={"scorer": scorer})
