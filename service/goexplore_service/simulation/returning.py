"""What differs when a new run is to return with a policy."""

from goexplore.errors import InvalidInputError
from goexplore.heuristics import make_heuristic
from goexplore.representations import REPRESENTATIONS, Representation
from goexplore.representations.choice import default_cells
from goexplore.representations.places import PLACE_READERS
from goexplore.return_settings import return_settings
from goexplore.settings import RunSettings
from goexplore.simulators import Simulator


def default_return_cells(simulator: Simulator) -> str:
    """The usual cells, but not downscaled ones: a new key for every cell would void every route."""
    if (cells := default_cells(simulator)) != "downscaled":
        return cells
    return "domain" if simulator.environment.name in PLACE_READERS else "fixed"


def check_returning(settings: RunSettings, cells: str) -> None:
    return_settings(settings)
    way = f"--return {settings.return_by}"
    if REPRESENTATIONS[cells].refit is not Representation.refit:
        raise InvalidInputError(f"{way} needs cells that keep their meaning, but {cells} ones are refitted.")
    if make_heuristic(settings.heuristic, settings.heuristic_options).wants_experience:
        raise InvalidInputError(f"{way} takes heuristics that count, not those with a learned bonus.")
