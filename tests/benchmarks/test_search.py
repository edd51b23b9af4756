"""The search benchmark resumes, and its tables say no more than the results do."""

from benchmarks import search
from benchmarks.search_report import games_table, median_frames, reaches
from benchmarks.search_runs import Point, Result, load_results, thin


def result(strategy, seed, frames, *scores):
    curve = [Point(at, score, None, None, None) for at, score in scores]
    return Result("venture", strategy, seed, 1, frames, 1, curve)


def venture_row(results):
    return next(row for row in games_table(results).splitlines() if "venture" in row).split(" | ")[1:]


def test_a_second_pass_extends_the_first_and_a_third_does_nothing(tmp_path, capsys):
    page, results = tmp_path / "page.md", tmp_path / "results.jsonl"
    page.write_text("Before\n<!-- games -->\nold\n<!-- end -->\nAfter\n")
    options = f"--results={results}", f"--databases={tmp_path}", f"--page={page}"
    options += "--suites=games", "--games=pitfall", "--strategies=default", "--seeds=0"
    for frames, runs in ((1000, True), (2000, True), (2000, False)):
        search.main([*options, f"--frames={frames}"])
        assert bool(capsys.readouterr().out) == runs
        assert [result.frames for result in load_results(results).values()] == [frames]
    text = page.read_text()
    assert text.startswith("Before\n<!-- games -->\n| Game")
    assert text.endswith("|\n<!-- end -->\nAfter\n")
    assert (tmp_path / "images" / "search-curves.png").exists()


def test_the_default_is_compared_with_the_better_finished_baseline():
    results = [
        result("default", 0, 2_000_000, (100_000, 500), (250_000, 900), (900_000, 3000)),
        result("paper-fixed", 0, 2_000_000, (1_000_000, 400)),
        result("paper-dynamic", 0, 2_000_000, (1_500_000, 800)),
    ]
    assert venture_row(results) == ["3,000 (1)", "400 (1)", "800 (1)", "0.25M (8.0x) |"]
    results[2] = results[2]._replace(frames=1_600_000)
    assert venture_row(results)[2:] == ["800 by 1.6M (1)", "0.1M (20.0x) |"]


def test_a_baseline_that_scores_nothing_is_passed_by_the_first_points():
    results = [
        result("default", 0, 2_000_000, (0, None), (800, 0), (100_000, 20)),
        result("paper-fixed", 0, 2_000_000, (800, 0)),
    ]
    assert venture_row(results)[-1] == "0.1M (20.0x) |"


def test_a_seed_that_never_got_there_counts_against_the_median():
    runs = [result("default", seed, 1000, (100 + seed, score)) for seed, score in enumerate([5, 5, 0, 0])]
    assert median_frames(runs[:3], reaches(5)) == 101
    assert median_frames(runs, reaches(5)) == float("inf")


def test_thinning_never_moves_a_score_earlier():
    points = [Point(frames, frames // 7, None, None, None) for frames in range(1, 5000)]
    kept = thin(points)
    assert len(kept) < 150
    assert set(kept) <= set(points)
    assert kept[-1].score == points[-1].score
