"""Pages, maps and spreadsheets of cells, against plain Python over the same cells."""

import csv
from collections import defaultdict
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from goexplore import Client
from goexplore.errors import InvalidInputError, NotFoundError
from goexplore_service.archive.listing import _page_positions
from goexplore_service.archive.maps import MAX_BINS, _axis
from tests.support.services import explored_run, new_run


@pytest.fixture(scope="module")
def client(sqlite_server):
    with Client(sqlite_server.url) as client:
        yield client


@pytest.fixture(scope="module")
def run(client):
    return explored_run(client, cells="domain", frames=6000, preset="paper")


@pytest.fixture(scope="module")
def cells(client, run):
    return list(client.all_cells(run.id))


def get_map(client, run, **query):
    found = client.request("GET", f"/runs/{run.id}/map", params=query).json()
    spots = found["spots"]
    return found, [dict(zip(spots, values, strict=True)) for values in zip(*spots.values(), strict=True)]


def read_csv(client, path, **query):
    return list(csv.DictReader(client.request("GET", path, params=query).text.splitlines()))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 5), min_size=1, max_size=40), st.data())
def test_a_page_is_a_slice_of_a_stable_sort(values, data):
    first = data.draw(st.integers(0, len(values) - 1))
    end = data.draw(st.integers(first + 1, len(values)))
    expected = np.argsort(values, stable=True)[first:end]
    assert _page_positions(np.array(values), first, end).tolist() == expected.tolist()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-(10**9), 10**9) | st.floats(-1e6, 1e6), min_size=1, max_size=8))
def test_an_axis_holds_every_value_in_few_bins(numbers):
    values = np.array(numbers)
    axis = _axis("score", values)
    edges = axis.start + axis.bins_of(values) * axis.step
    assert 1 <= axis.bins <= MAX_BINS
    assert np.all(np.abs(values - edges - axis.step / 2) <= axis.step * 0.6)


@pytest.mark.parametrize(
    ("colour", "gather"),
    [
        ("visits", lambda cells: sum(cell.visits for cell in cells)),
        ("chosen", lambda cells: sum(cell.chosen for cell in cells)),
        ("score", lambda cells: max(cell.score for cell in cells)),
        ("found_at", lambda cells: min(cell.found_at for cell in cells)),
        ("cells", len),
    ],
)
def test_a_spot_sums_up_the_cells_in_it(client, run, cells, colour, gather):
    found, spots = get_map(client, run, x="row", y="keys", colour=colour)
    members = defaultdict(list)
    for cell in cells:
        members[cell.features["row"] - found["x"]["start"], cell.features["keys"]].append(cell)
    assert len(spots) == len(members) < len(cells)
    for spot in spots:
        inside = members[spot["x"], spot["y"]]
        assert spot["value"] == gather(inside)
        assert spot["found_at"] == min(cell.found_at for cell in inside)
        assert spot["best_cell"] == min(inside, key=lambda cell: (-cell.score, cell.length, cell.id)).id


def test_a_map_of_rooms_is_filtered_and_weighted(client, run, cells):
    found, spots = get_map(client, run, rooms=True, where=["x>=80"])
    places = [cell.features for cell in cells if cell.features["x"] >= 80]
    assert {(s["room"], s["x"], s["y"]) for s in spots} == {
        (p["room"], p["x"] // 8, p["y"] // 16) for p in places
    }
    assert found["choices"]["level"] == [1]
    assert get_map(client, run, rooms=True, where=["level=9"])[1] == []
    assert sum(
        spot["value"] for spot in get_map(client, run, rooms=True, colour="weight")[1]
    ) == pytest.approx(1)
    with pytest.raises(InvalidInputError, match="did you mean 'score'"):
        get_map(client, run, x="scor")


def test_a_room_is_drawn_without_the_player(client, run):
    def face_pixels(png):
        return np.count_nonzero(np.array(Image.open(BytesIO(png)).convert("RGB"))[50:, :, 0] == 228)

    assert face_pixels(client.frame_png(run.id, 0)) > 0
    assert face_pixels(client.request("GET", f"/runs/{run.id}/rooms/1.png").content) == 0
    with pytest.raises(NotFoundError, match="no frame of room 23"):
        client.request("GET", f"/runs/{run.id}/rooms/23.png")


def test_cells_as_csv(client, run, cells):
    rows = read_csv(client, f"/runs/{run.id}/cells.csv", where="length>10")
    expected = [(cell.id, cell.length, cell.features["x"]) for cell in cells if cell.length > 10]
    assert expected
    assert [(int(row["id"]), int(row["length"]), int(row["x"])) for row in rows] == expected


@pytest.mark.parametrize("name", ["=2+2", "+1", "-A1", "@SUM(1)", '=HYPERLINK("a,b")'])
def test_a_name_is_no_formula_in_csv(client, name):
    run = new_run(client, "FrozenLake-v1", name=name, group=name)
    (row,) = read_csv(client, "/progress.csv", run=run.id)
    assert row["run"] == row["group"] == f"'{name}"
