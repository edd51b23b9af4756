"""`goexplore check`: the full examination of an environment and its cells."""

import multiprocessing
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from goexplore.checking import Episode, Finding, Player, blame, check_episodes, difference, record, verdict
from goexplore.environment import Environment
from goexplore.registry import load_plugins
from goexplore.simulators.gymnasium import GymnasiumSimulator

_FINEST_SHARE = 0.9


def examine(
    environment: Environment,
    cells: str,
    cell_options: Mapping[str, Any],
    steps: int = 2000,
    plugins: Sequence[str] = (),
) -> Iterator[Finding]:
    """Every test in turn, up to the first that fails. `plugins` must be loaded already."""
    make_player = partial(Player, environment, cells, dict(cell_options))
    try:
        player = make_player()
        episodes = record(player, environment.seed, steps)
        for finding in check_episodes(make_player, episodes):
            yield finding
            if finding.status == "failed":
                return
        yield _check_another_process(make_player, episodes, plugins)
        yield _check_cells(cells, episodes)
        if isinstance(player.simulator, GymnasiumSimulator):
            yield _check_luck(player, player.simulator, episodes)
            yield _check_picture(player.simulator)
        yield _measure_speed(player, episodes)
    except Exception as error:
        raise blame(environment, error) from error


def _prepare_process(plugins: Sequence[str]) -> None:
    sys.stdout = sys.stderr  # what an environment prints is no part of the result
    load_plugins(plugins)


def _play_again(make_player: partial[Player], episodes: list[Episode]) -> str | None:
    player = make_player()
    problems = (difference(old, player.episode(old.seed, old.actions)) for old in episodes)
    return next(filter(None, problems), None)


def _check_another_process(
    make_player: partial[Player], episodes: list[Episode], plugins: Sequence[str]
) -> Finding:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, _prepare_process, (plugins,)) as pool:
        problem = pool.submit(_play_again, make_player, episodes).result()
    advice = "Do not depend on hash(), id() or the order of a set of strings, which differ between processes."
    return verdict("process", problem, "the same episodes in another process", advice)


def _check_cells(name: str, episodes: list[Episode]) -> Finding:
    keys = [step.cell for episode in episodes for step in episode.steps]
    count = len(set(keys) - {None})
    detail = f"{name} gave {count} distinct cells in {len(keys)} random steps"
    if count <= 1:
        return Finding("cells", "warning", detail, "Make cells finer, or there is nowhere to return to.")
    if count > _FINEST_SHARE * len(keys):
        return Finding("cells", "warning", detail, "Make cells coarser, or every state will look new.")
    return Finding("cells", "passed", detail)


def _check_luck(player: Player, simulator: GymnasiumSimulator, episodes: list[Episode]) -> Finding:
    """Whether steps turn out differently with another generator. Drawing a number proves nothing."""
    for episode in episodes:
        outcomes = []
        for burnt in (0, 1):
            simulator.reset(episode.seed)
            simulator.env.np_random.random(burnt)
            outcomes.append(player.play(episode.seed, episode.actions).steps)
        if [step[:3] for step in outcomes[0]] != [step[:3] for step in outcomes[1]]:
            advice = "A trajectory may owe its score to luck: robustify it, or explore with --return policy."
            return Finding("chance", "warning", "steps are random, and repeat only under one seed", advice)
    return Finding("chance", "passed", "no step depended on the random generator")


def _check_picture(simulator: GymnasiumSimulator) -> Finding:
    height, width = simulator.frame().pixels.shape[:2]
    if simulator.traits.has_pictures or simulator.render_failure is None:
        return Finding("picture", "passed", f"frames are {width}x{height}")
    advice = "Exploring works without it, but the UI shows a placeholder for each cell."
    return Finding("picture", "warning", simulator.render_failure, advice)


def _measure_speed(player: Player, episodes: list[Episode]) -> Finding:
    simulator, steps, seconds = player.simulator, 0, 0.0
    for episode in episodes:
        simulator.reset(episode.seed)
        began = time.perf_counter()
        for action in episode.actions:
            simulator.step(action)
            player.representation.key()
        seconds += time.perf_counter() - began
        steps += len(episode.actions)
    way = "restoring a snapshot" if simulator.traits.keeps_snapshots else "replaying its actions"
    return Finding("speed", "passed", f"{steps / seconds:,.0f} steps/s a core; a cell is reached by {way}")
