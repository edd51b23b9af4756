"""The task that lists what a run can be made of."""

from pydantic import JsonValue

from goexplore.models import Model
from goexplore.representations import REPRESENTATIONS


class RepresentationInfo(Model):
    name: str
    summary: str
    options: dict[str, JsonValue]
    """A JSON schema."""


class Catalogue(Model):
    environments: list[str]
    representations: list[RepresentationInfo]


def list_catalogue() -> Catalogue:
    # These load the emulator, which the API process must not do by importing this module.
    import gymnasium
    from ale_py import roms

    from goexplore.simulators.names import REFUSED_GAMES

    games = set(roms.get_all_rom_ids()) - set(REFUSED_GAMES)
    others = {spec.id for spec in gymnasium.registry.values() if "ale_py" not in str(spec.entry_point)}
    representations = [
        RepresentationInfo(
            name=name,
            summary=(REPRESENTATIONS[name].__doc__ or "").strip().partition("\n")[0],
            options=REPRESENTATIONS[name].Options.model_json_schema(),
        )
        for name in REPRESENTATIONS.names()
    ]
    return Catalogue(environments=[*sorted(games), *sorted(others)], representations=representations)
