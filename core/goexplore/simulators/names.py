"""From the name that a user typed to an environment."""

import importlib
import os
import re
from collections.abc import Mapping

import gymnasium
from ale_py import roms
from pydantic import JsonValue

from goexplore.environment import Environment
from goexplore.errors import InvalidInputError, missing_extra, unknown_name

_NEEDS_TWO_PLAYERS = "it needs two players, and loading it makes the emulator exit"
REFUSED_GAMES = {
    "combat": _NEEDS_TWO_PLAYERS,
    "joust": _NEEDS_TWO_PLAYERS,
    "maze_craze": _NEEDS_TWO_PLAYERS,
    "warlords": _NEEDS_TWO_PLAYERS,
    "tic_tac_toe_3d": "it thinks across frames, and snapshots taken meanwhile restore wrongly",
    "miniature_golf": "its snapshots lose the scoring counters, so later rewards can be wrong",
}
_ATARI_ID = re.compile(r"(?:ale/)?(.*?)(?:-ram)?(?:noframeskip|deterministic)?(?:-v\d)?")

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # its greeting would spoil --json
gymnasium.register("NoisyTV-v0", "goexplore.noisy_tv:NoisyTv")


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def import_family(name: str) -> None:
    """Import MiniGrid if `name` is one of its environments, since importing is what registers them."""
    if name.strip().lower().startswith(("minigrid", "babyai")):
        try:
            importlib.import_module("minigrid")
        except ImportError:
            raise missing_extra(name, "minigrid") from None


def find_environment(name: str, frame_skip: int, seed: int, options: Mapping[str, JsonValue]) -> Environment:
    """The Atari game or Gymnasium environment that `name` means."""
    import_family(name)
    # Only registered ids pass, because Gymnasium imports the module named in a `module:Env` id.
    specs = sorted(gymnasium.registry.values(), key=lambda spec: spec.version or 0)
    ids = {
        spelling.lower(): spec.id
        for spec in specs
        if "ale_py" not in str(spec.entry_point)
        for spelling in (spec.id, re.sub(r"-v\d+$", "", spec.id))
    }

    games = {_letters(game): game for game in roms.get_all_rom_ids()}
    games["montezumasrevenge"] = "montezuma_revenge"
    match = _ATARI_ID.fullmatch(name.strip().lower())
    is_full_id = name.strip().lower() == ids.get(name.strip().lower(), "").lower()  # as Blackjack-v1 is
    if match and not is_full_id and (game := games.get(_letters(match[1]))):
        if game in REFUSED_GAMES:
            raise InvalidInputError(f"The game {game!r} cannot be explored: {REFUSED_GAMES[game]}.")
        if options:
            raise InvalidInputError("Atari games take no env_options.")
        return Environment(family="atari", name=game, frame_skip=frame_skip)

    if env_id := ids.get(name.strip().lower()):
        return Environment(family="gymnasium", name=env_id, seed=seed, options=dict(options))
    raise InvalidInputError(unknown_name("environment", name, [*games.values(), *ids.values()]))
