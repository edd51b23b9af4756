"""Turns the search benchmark's results into tables and curves."""

import re
from collections.abc import Callable, Iterable, Sequence
from math import inf
from pathlib import Path
from statistics import median_high, median_low
from typing import NamedTuple

from matplotlib.figure import Figure

from benchmarks.search_runs import ABLATIONS, Goal, Point, Result

MONTEZUMA = "montezuma_revenge"
TUNED_GAMES = (MONTEZUMA, "gravitar", "pitfall", "private_eye", "skiing", "venture")
GAMES = (*TUNED_GAMES, "berzerk", "bowling", "centipede", "freeway", "solaris")
GAME_FRAMES = 2_000_000
BASELINES = ("paper-fixed", "paper-dynamic")
ABLATION_FRAMES = {MONTEZUMA: 750_000, "frostbite": 250_000}
WORKER_COUNTS = (1, 16)
NOT_RUN = "not run"

Measure = Callable[[Point], float]


def score(point: Point) -> float:
    return point.score or 0


def rooms(point: Point) -> float:
    return point.rooms or 0


def finished_score(point: Point) -> float:
    return -inf if point.episode_score is None else point.episode_score


# Skiing's rewards are all negative, and in Pitfall the baseline scores nothing.
MEASURES: dict[str, tuple[str, Measure]] = {
    "skiing": ("finished episode", finished_score),
    "pitfall": ("rooms", rooms),
}


def reaches(value: float, measure: Measure = score) -> Goal:
    return lambda point: measure(point) >= value


def has_finished_level(point: Point) -> bool:
    return (point.level or 0) > 1


class Target(NamedTuple):
    game: str
    strategy: str
    title: str
    goal: Goal
    frames: int


TARGETS = (
    Target(MONTEZUMA, "default", "2,500 points", reaches(2500), 500_000),
    Target(MONTEZUMA, "default", "5,500 points", reaches(5500), 2_000_000),
    Target(MONTEZUMA, "domain", "level 1 finished", has_finished_level, 6_000_000),
    Target(
        "pitfall", "domain", "60 rooms, score above 0", lambda p: rooms(p) >= 60 and score(p) > 0, 10_000_000
    ),
    Target(MONTEZUMA, "default", "level 1 finished", has_finished_level, 30_000_000),
)


def runs_of(results: Iterable[Result], game: str, strategy: str, workers: int = 1) -> list[Result]:
    matching = [r for r in results if (r.game, r.strategy, r.workers) == (game, strategy, workers)]
    return sorted(matching, key=lambda result: result.seed)


def millions(frames: float) -> str:
    return f"{frames / 1e6:.2f}".rstrip("0").rstrip(".") + "M"


def frames_by_seed(runs: Sequence[Result], goal: Goal) -> str:
    texts = []
    for run in runs:
        frames = run.frames_to(goal)
        texts.append(f"not by {millions(run.frames)}" if frames is None else millions(frames))
    return ", ".join(texts) or NOT_RUN


def median_frames(runs: Sequence[Result], goal: Goal) -> float:
    """Infinite unless most runs got there. Between two middle values, the worse one counts."""
    return median_high([run.frames_to(goal) or inf for run in runs] or [inf])


def median_at(runs: Sequence[Result], frames: int, measure: Measure) -> float | None:
    """Between two middle values, the one that favours the baseline counts."""
    values = [measure(run.at(frames)) for run in runs if run.frames >= frames]
    if not values:
        return None
    return median_high(values) if runs[0].strategy in BASELINES else median_low(values)


def standing(runs: Sequence[Result], frames: int, measure: Measure) -> str:
    """The median at `frames`, or as far as any run has got, with the number of seeds behind it."""
    if not runs:
        return NOT_RUN
    reached = min(frames, max(run.frames for run in runs))
    value, seeds = median_at(runs, reached, measure), sum(run.frames >= reached for run in runs)
    text = "none" if value == -inf else f"{value:,.0f}"
    return f"{text}{'' if reached == frames else f' by {millions(reached)}'} ({seeds})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def targets_table(results: Sequence[Result]) -> str:
    rows = []
    for target in TARGETS:
        runs = runs_of(results, target.game, target.strategy)
        median = median_frames(runs, target.goal)
        rows.append(
            [
                f"`{target.game}`",
                "domain" if target.strategy == "domain" else "no game knowledge",
                target.title,
                millions(target.frames),
                "-" if median == inf else millions(median),
                frames_by_seed(runs, target.goal),
            ]
        )
    return table(["Game", "Cells", "Goal", "Target", "Median", "Frames by seed"], rows)


def games_table(results: Sequence[Result]) -> str:
    rows = []
    for game in GAMES:
        note, measure = MEASURES.get(game, ("", score))
        ours, *theirs = (runs_of(results, game, strategy) for strategy in ("default", *BASELINES))
        finals = [value for runs in theirs if (value := median_at(runs, GAME_FRAMES, measure)) is not None]
        saving = "-"
        if finals and ours:
            # A baseline that scores nothing is passed only by scoring something.
            frames = median_frames(ours, reaches(max(finals) or 1, measure))
            saving = "not reached" if frames == inf else f"{millions(frames)} ({GAME_FRAMES / frames:.1f}x)"
        name = f"`{game}`" + (f", {note}" if note else "") + ("" if game in TUNED_GAMES else " †")
        rows.append([name, *(standing(runs, GAME_FRAMES, measure) for runs in (ours, *theirs)), saving])
    return table(
        ["Game", "Default", "Paper, fixed", "Paper, dynamic", "Default passes the baseline at"], rows
    )


def ablations_table(results: Sequence[Result]) -> str:
    columns = [(game, "score", score) for game in ABLATION_FRAMES] + [(MONTEZUMA, "rooms", rooms)]
    rows = []
    for strategy in ("default", *ABLATIONS):
        figures = [
            standing(runs_of(results, game, strategy), ABLATION_FRAMES[game], m) for game, _, m in columns
        ]
        rows.append([f"`{strategy}`", *figures])
    return table(
        [
            "Strategy",
            *(f"`{game}` {title} at {millions(ABLATION_FRAMES[game])}" for game, title, _ in columns),
        ],
        rows,
    )


def workers_table(results: Sequence[Result]) -> str:
    rows = [
        [str(count), frames_by_seed(runs_of(results, MONTEZUMA, "default", count), reaches(2500))]
        for count in WORKER_COUNTS
    ]
    return table(["Workers", "Frames to 2,500 points, by seed"], rows)


def draw_curves(results: Sequence[Result], path: Path) -> None:
    figure = Figure(figsize=(12, 7.5), layout="constrained")
    *panels, legend = figure.subplots(3, 4).flat
    lines = {}
    for panel, game in zip(panels, GAMES, strict=True):
        note, measure = MEASURES.get(game, ("score", score))
        panel.set(title=game, ylabel=note, xlabel="million frames", xlim=(0, GAME_FRAMES / 1e6))
        for colour, strategy in enumerate(("default", *BASELINES)):
            for run in runs_of(results, game, strategy):
                end = min(run.frames, GAME_FRAMES)
                points = [*(p for p in run.curve if p.frames < end), run.at(end)._replace(frames=end)]
                x, y = [p.frames / 1e6 for p in points], [measure(p) for p in points]
                (lines[strategy],) = panel.step(x, y, where="post", color=f"C{colour}", alpha=0.8)
    legend.axis("off")
    legend.legend(lines.values(), lines.keys(), loc="center", title="One line for each seed")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=75)


TABLES = {
    "targets": targets_table,
    "games": games_table,
    "ablations": ablations_table,
    "workers": workers_table,
}


def write(results: Sequence[Result], page: Path) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- end -->` in `page`, and redraw its curves."""
    marked = re.compile(rf"(<!-- ({'|'.join(TABLES)}) -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page.write_text(marked.sub(lambda match: match[1] + TABLES[match[2]](results), page.read_text()))
    draw_curves(results, page.parent / "images" / "search-curves.png")
