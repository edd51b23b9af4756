import subprocess
import sys

import numpy as np
import pytest

from goexplore.errors import InvalidInputError
from goexplore.heuristics import HEURISTICS, Choice, Heuristic, make_heuristic
from goexplore.heuristics.testing import check_heuristic
from goexplore.heuristics.uniform import Uniform

BUILT_IN = HEURISTICS.names()


@pytest.mark.parametrize("name", [*BUILT_IN, "go-explore:3+agent57+ucb"])
def test_every_heuristic_keeps_the_contract(name):
    check_heuristic(name)


@pytest.mark.parametrize("rule", ["proportional", "rank", "additive"])
@pytest.mark.parametrize("name", ["beb", "rnd"])
def test_every_rule_keeps_the_contract(name, rule):
    check_heuristic(name, {"rule": rule, "temperature": 0.3, "uniform_share": 0})


class IgnoresSelectable(Uniform):
    def choose(self, cells, count, rng):
        return Choice(rng.integers(len(cells), size=count))


class OwnRandomness(Uniform):
    def choose(self, cells, count, rng):
        return super().choose(cells, count, np.random.default_rng())


class Misleading(Uniform):
    def choose(self, cells, count, rng):
        return Choice(np.full(count, np.flatnonzero(cells.selectable)[0]))


class Negative(Heuristic):
    def weights(self, cells):
        return cells.score


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (IgnoresSelectable, "not selectable"),
        (OwnRandomness, "same seed"),
        (Misleading, "do not follow its weights"),
        (Negative, "negative"),
    ],
)
def test_the_contract_catches_a_broken_heuristic(broken, message):
    with pytest.raises((AssertionError, InvalidInputError), match=message):
        check_heuristic(broken)


def test_an_entry_point_is_found_and_no_heuristic_imports_torch(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from goexplore.heuristics.uniform import Uniform\nclass Mine(Uniform):\n    name = 'mine'\n"
    )
    info = tmp_path / "mine-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[goexplore.heuristics]\nmine = mine:Mine\n")
    script = (
        "import sys; from goexplore.heuristics import *\n"
        "made = [make_heuristic(name, {}).name for name in HEURISTICS.names()]\n"
        "assert 'mine' in made and 'rnd' in made and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_bad_option_is_named():
    with pytest.raises(InvalidInputError, match="did you mean 'features'"):
        make_heuristic("forward-dynamics", {"feature": "vae"})
    with pytest.raises(InvalidInputError, match="epsilon"):
        make_heuristic("epsilon-greedy", {"epsilon": 2})
