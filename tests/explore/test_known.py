import random

import numpy as np

from goexplore.merge import rank
from goexplore.protocol import KNOWN_CELL
from goexplore_explore import known as known_module
from goexplore_explore.known import KnownCells


def delta(cells):
    return np.array([(key, best.score, -best.brevity) for key, best in cells.items()], KNOWN_CELL).tobytes()


def test_the_packed_table_agrees_with_a_dictionary(monkeypatch):
    monkeypatch.setattr(known_module, "MAX_RECENT", 60)
    chooser, known, archive = random.Random(0), KnownCells(), {}
    keys = [chooser.getrandbits(63) for _ in range(300)]
    for _ in range(100):
        changed = {}
        for key in chooser.sample(keys, chooser.randrange(20)):
            found = rank(chooser.randrange(-3, 9), chooser.randrange(50))
            changed[key] = archive[key] = max(found, archive.get(key, found))
        known.learn(delta(changed))
        for key in chooser.sample(keys, 10):
            assert known.get(key) == archive.get(key)


def test_an_unreported_find_outlives_a_worse_delta():
    known = KnownCells()
    known.put(7, rank(5, 10))
    known.learn(delta({7: rank(5, 11)}))
    assert known.get(7) == rank(5, 10)
