"""The paper's search for a downscaling."""

from collections import Counter
from math import log, sqrt
from random import Random

import numpy as np
import pytest

from goexplore.representations import FitStatus
from goexplore.representations.dynamic import Dynamic
from goexplore.representations.fixed import Downscaler, Size
from goexplore.representations.size_search import Splitter, expected_cells, objective, search_size
from goexplore.simulators import make_simulator
from goexplore.simulators.names import find_environment


@pytest.fixture(scope="module")
def frames():
    simulator, random = make_simulator(find_environment("boxing", 4, 0, {})), Random(0)
    frames = []
    for _ in range(64):
        simulator.play([random.randrange(18)] * 3)
        frames.append(simulator.grey())
    return frames


def exact_cell_sizes(frames, size):
    downscale = Downscaler(frames[0].shape, size)
    return np.array(sorted(Counter(downscale(frame).tobytes() for frame in frames).values()))


def test_the_objective_is_the_papers():
    entropy = -(0.5 * log(0.5) + 2 * 0.25 * log(0.25))
    assert objective(np.array([8, 4, 4]), 16) == pytest.approx(entropy / log(3) / sqrt(abs(3 / 2 - 1) + 1))
    assert objective(np.array([8, 8]), 16) == pytest.approx(1)
    assert objective(np.array([16]), 16) == 0


@pytest.mark.parametrize(("width", "height", "depth"), [(11, 8, 8), (3, 17, 40), (29, 13, 5), (1, 1, 200)])
def test_the_quick_split_agrees_with_real_keys(frames, width, height, depth):
    exact = exact_cell_sizes(frames, Size(width=width, height=height, depth=depth))
    assert sorted(Splitter(frames).cell_sizes(width, height, depth)) == exact.tolist()


def test_a_subsample_predicts_the_cells_of_the_whole_sample():
    sample = np.random.default_rng(0).integers(1500, size=10_000)
    cell_sizes = np.unique(sample[:1000], return_counts=True)[1]
    assert len(cell_sizes) < 800
    assert expected_cells(cell_sizes, 10_000) == pytest.approx(len(set(sample)), rel=0.15)


def test_the_search_beats_the_fixed_size_and_nears_the_target(frames, monkeypatch):
    monkeypatch.setattr("goexplore.representations.size_search.CANDIDATES", 500)
    found = exact_cell_sizes(frames, search_size(frames, len(frames), 0, np.random.default_rng(0)))
    assert objective(found, len(frames)) > max(objective(exact_cell_sizes(frames, Size()), len(frames)), 0.75)
    assert 5 <= len(found) <= 11


def test_the_search_ends_on_a_picture_with_few_sizes(monkeypatch):
    monkeypatch.setattr("goexplore.representations.size_search.CANDIDATES", 300)
    frames = [np.full((2, 2), grey, np.uint8) for grey in range(0, 256, 16)]
    size = search_size(frames, len(frames), 0, np.random.default_rng(0))
    assert (size.width, size.height, size.depth) == (1, 1, 2)


@pytest.mark.parametrize(
    ("frames_now", "last_fit", "cells", "is_due"),
    [
        (39_999, 0, 10, False),
        (40_000, 0, 10, True),
        (40_039_999, 40_000, 50_000, False),
        (40_040_000, 40_000, 10, True),
        (900_000, 40_000, 50_001, True),
        (900_000, 890_000, 50_001, False),
    ],
)
def test_the_schedule_is_the_papers(frames_now, last_fit, cells, is_due):
    assert Dynamic.is_refit_due(Size(), FitStatus(frames_now, last_fit, cells)) == is_due
