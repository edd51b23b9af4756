"""Input that could harm an emulator or the service is refused before any of it is stored."""

import gzip
import struct

import httpx
import pytest
import zstandard
from msgspec.structs import replace

from goexplore.compression import Compressor
from goexplore.errors import ConflictError, InvalidInputError, TooLargeError
from goexplore.pictures import Picture
from goexplore.protocol import LeaseRequest, Outcome, Segment
from tests.support.reports import report_of
from tests.support.services import new_run


@pytest.fixture
def run(sqlite_client):
    return new_run(sqlite_client, cells="fixed")


def with_find(report, **fields):
    return replace(report, finds=[replace(report.finds[0], **fields)])


def test_bad_snapshots_and_frames_are_never_stored(sqlite_client, run):
    root, other = sqlite_client.root(run.id), sqlite_client.root(new_run(sqlite_client, "pong").id)
    snapshots, frames = Compressor(root.snapshot, "snapshot"), Compressor(root.frame, "frame")
    packed = snapshots.pack(root.snapshot)
    good = with_find(report_of(run, [(9, 1, [1])]), snapshot=packed, frame=frames.pack(root.frame))
    bomb = zstandard.ZstdCompressor(write_checksum=True).compress(bytes(2**26))
    unsized = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress(bytes(2**26))
    bad_snapshots = [
        b"",
        packed[:-1],
        packed + b"\0",
        packed[:-1] + bytes([packed[-1] ^ 1]),
        root.snapshot,
        zstandard.compress(root.snapshot),
        snapshots.pack(root.snapshot[:-4]),
        snapshots.pack(root.snapshot + b"more"),
        snapshots.pack(other.snapshot),
        Compressor(other.snapshot, "snapshot").pack(other.snapshot),
        bomb,
        unsized,
        bomb.replace(struct.pack("<I", 2**26), struct.pack("<I", len(root.snapshot)), 1),
    ]
    cropped = Picture(Picture.from_bytes(root.frame).rgb()[1:])
    bad_frames = [None, bomb, frames.pack(root.frame[:-1]), frames.pack(cropped.to_bytes())]
    for name, values in {"snapshot": bad_snapshots, "frame": bad_frames}.items():
        for value in values:
            with pytest.raises(InvalidInputError, match=name):
                sqlite_client.report(run.id, with_find(good, **{name: value}))
    assert sqlite_client.run(run.id) == run
    assert sqlite_client.report(run.id, good).added == 1


def test_many_small_snapshots_cannot_add_up_to_a_bomb(sqlite_client, run):
    root = sqlite_client.root(run.id)
    report = report_of(run, [(9, 1, [1])])
    find = replace(report.finds[0], frame=Compressor(root.frame, "frame").pack(root.frame))
    with pytest.raises(TooLargeError, match="unpacks to at most"):
        sqlite_client.report(run.id, replace(report, finds=[find] * 40_000))


@pytest.mark.parametrize("number", [float("nan"), float("inf"), -float("inf")])
def test_numbers_must_be_finite(sqlite_client, number):
    run = new_run(sqlite_client, "Pendulum-v1")
    good = report_of(run, [(9, 1, struct.pack("<f", 2.0))])
    good = with_find(good, length=1)
    for bad in (
        with_find(good, score=number),
        replace(good, outcomes=[Outcome(1, 1, gain=number)]),
        replace(good, segments=[Segment(0, 0, struct.pack("<f", number))]),
        replace(good, segments=[Segment(0, 0, struct.pack("<f", 2.01))]),
    ):
        with pytest.raises(InvalidInputError):
            sqlite_client.report(run.id, bad)
    assert sqlite_client.report(run.id, good).added == 1


def test_a_worker_that_differs_is_refused_with_the_reason(sqlite_client, run):
    ours = run.traits.fingerprint
    for theirs in (ours.replace("ale-py 0", "ale-py 9"), ours.replace("ROM ", "ROM 0")):
        with pytest.raises(ConflictError) as refusal:
            sqlite_client.lease(run.id, LeaseRequest("worker", "1", theirs))
        assert str(refusal.value) == f"The worker has {theirs}, but the run needs {ours}."
    with pytest.raises(ConflictError, match="speaks protocol 99"):
        sqlite_client.lease(run.id, LeaseRequest("worker", "1", ours, protocol=99))


def test_json_bodies_are_bounded_however_they_arrive(sqlite_server):
    large = b'{"env": "' + b"x" * 2**21 + b'"}'
    with httpx.Client(base_url=sqlite_server.url, trust_env=False, timeout=120) as http:
        for body, headers, statuses in [
            (large, {}, {413}),
            (iter([large]), {}, {413}),
            (gzip.compress(large), {"Content-Encoding": "gzip"}, {400, 422}),
            (b"[" * 200_000, {}, {400, 422}),
            (b'{"env": "pong", "env_options": {"a": ' + b"[" * 400 + b"]" * 400 + b"}}", {}, {422}),
            (b'{"env": "pong", "\\ud800": 1}', {}, {422}),
            (b'{"env": "FrozenLake-v1", "env_options": {"map_name": "\\ud800"}}', {}, {422}),
            (b'{"env": "FrozenLake-v1", "env_options": {"success_rate": NaN}}', {}, {422}),
            (b'{"env": "FrozenLake-v1", "env_options": {"success_rate": 1' + b"0" * 30 + b"}}", {}, {422}),
        ]:
            response = http.post(
                "/api/v1/runs", content=body, headers={"Content-Type": "application/json"} | headers
            )
            assert response.status_code in statuses, response.text
