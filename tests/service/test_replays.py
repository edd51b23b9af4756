"""Replays, ancestors and videos, against a simulator that plays the same actions without a break."""

from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

from goexplore import Client, exports
from goexplore.errors import NotFoundError
from goexplore.job_protocol import Checkpoint, ClaimRequest, Heartbeat, Played
from goexplore.protocol import Route
from goexplore.simulators import make_simulator
from goexplore.training_settings import EvaluationSettings, RobustifySettings
from goexplore_service import replays
from goexplore_service.replays import OpenReplay
from goexplore_service.simulation import video
from goexplore_service.simulation.playback import Script
from tests.support.services import explored_run, new_run


@pytest.fixture(scope="module")
def client(sqlite_server):
    with Client(sqlite_server.url) as client:
        yield client


@pytest.fixture(scope="module")
def pacman(client):
    return explored_run(client, "ms_pacman", frames=5000, cells="fixed", lease_steps=200, preset="paper")


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    """Every bookmark is then also one that playing resumes from."""
    monkeypatch.setattr(replays, "STRETCH_SECONDS", 0)


def longest(client, run):
    return client.cells(run.id, "length", limit=1).cells[0]


def whole_timeline(client, replay):
    while True:
        timeline = client.request("GET", f"/replays/{replay.id}/timeline").json()
        if timeline["played"] == replay.steps:
            return timeline


def pixels(png):
    return np.array(Image.open(BytesIO(png)).convert("RGB"))


def all_frames(client, replay):
    """Fetched from the end, as by someone who seeks."""
    strips = range(replay.steps // replay.strip_steps, -1, -1)
    pngs = [client.request("GET", f"/replays/{replay.id}/strips/{strip}.png").content for strip in strips]
    return np.split(np.concatenate([pixels(png) for png in reversed(pngs)]), replay.steps + 1)


def played_straight(environment, actions):
    simulator = make_simulator(environment)
    frames, rewards = [simulator.frame().rgb()], []
    for step, action in enumerate(simulator.traits.actions.decode(actions), 1):
        if reward := simulator.step(action)[0]:
            rewards.append([step, reward])
        frames.append(simulator.frame().rgb())
    return frames, rewards


@pytest.mark.parametrize("env", ["ms_pacman", "Pendulum-v1"])
def test_every_frame_and_reward_is_that_of_an_unbroken_replay(client, pacman, env):
    run = pacman if env == "ms_pacman" else explored_run(client, env, frames=50, preset="paper")
    cell = longest(client, run)
    replay = client.cell_replay(run.id, cell.id)
    frames, rewards = played_straight(run.environment, client.route(run.id, cell.id).actions)
    assert len(replay.actions) == replay.steps == cell.length > replay.strip_steps
    assert rewards
    assert np.array_equal(all_frames(client, replay), frames)
    assert np.array_equal(pixels(client.frame_png(run.id, cell.id)), frames[-1])
    timeline = whole_timeline(client, replay)
    assert (timeline["rewards"], timeline["mismatch"]) == (rewards, None)


def test_seeking_works_without_snapshots(sqlite_server, client):
    run = new_run(client, "LunarLander-v3")
    idle = bytes(40)  # its exhaust would fade with each drawing, not with each step
    frames, rewards = played_straight(run.environment, idle)
    script = Script(run.environment, Route(idle), client.root(run.id))
    opened = OpenReplay(script, run.traits.actions, score=sum(reward for _, reward in rewards))
    replay = sqlite_server.context.replays.open(opened).describe()
    assert not run.traits.keeps_snapshots
    assert np.array_equal(all_frames(client, replay), frames)
    assert whole_timeline(client, replay)["mismatch"] is None


def test_the_root_is_one_frame_and_has_no_ancestors(client, pacman):
    replay = client.cell_replay(pacman.id, 0)
    assert whole_timeline(client, replay)["mismatch"] is None
    assert np.array_equal(all_frames(client, replay), [pixels(client.frame_png(pacman.id, 0))])
    assert client.ancestors(pacman.id, 0) == []
    with pytest.raises(NotFoundError, match="only 0 steps"):
        client.request("GET", f"/replays/{replay.id}/strips/1.png")


@pytest.mark.parametrize(
    ("score", "state", "complaint"), [(7, None, "but 7 is stored"), (0, 5, "another state")]
)
def test_a_replay_that_misses_its_cell_says_so(sqlite_server, pacman, score, state, complaint):
    script = Script(pacman.environment, Route(bytes(3), seed=0))
    replay = OpenReplay(script, pacman.traits.actions, score, state)
    assert complaint in replay.timeline(sqlite_server.context.simulators).mismatch


def test_a_forgotten_replay_opens_again_under_its_id(client, pacman):
    first = client.cell_replay(pacman.id, 1)
    for cell in range(2, 2 + replays.MAX_OPEN):
        client.cell_replay(pacman.id, cell)
    with pytest.raises(NotFoundError, match="open it again"):
        whole_timeline(client, first)
    assert client.cell_replay(pacman.id, 1) == first


def test_ancestors_lie_on_the_route_unless_they_have_been_replaced(client, pacman):
    cell = longest(client, pacman)
    actions = client.route(pacman.id, cell.id).actions
    ancestors = client.ancestors(pacman.id, cell.id)
    assert len(ancestors) > 1
    assert ancestors[0].cell.id == 0
    assert any(not ancestor.is_replaced for ancestor in ancestors[1:])
    for ancestor in ancestors:
        is_on_route = client.route(pacman.id, ancestor.cell.id).actions == actions[: ancestor.step]
        assert is_on_route or ancestor.is_replaced


def test_the_view_is_what_the_key_is_made_of(client, pacman):
    view = client.request("GET", f"/runs/{pacman.id}/cells/{longest(client, pacman).id}/view.png")
    assert Image.open(BytesIO(view.content)).size == (11, 8)


def test_an_episode_is_shown_step_by_step_although_it_is_stored_by_frame(client, pacman):
    def finish(job, **news):
        claim = client.claim_job(ClaimRequest("test", ["auto"], job.id))
        client.heartbeat(job.id, Heartbeat(claim.token, end="finished", **news))

    training = client.robustify(RobustifySettings.parse({"demos": [{"run": pacman.id}]}))
    finish(training, checkpoint=Checkpoint(1, b"weights", b"state"))
    evaluation = client.evaluate(EvaluationSettings(policy=training.id, episodes=1))
    actions = bytes([3, 3, 4]) * 134
    frames, rewards = played_straight(pacman.environment.model_copy(update={"frame_skip": 1}), actions)
    score = sum(reward for _, reward in rewards)
    finish(evaluation, episodes=[Played(0, 5, score, len(actions), False, actions)])

    replay = client.episode_replay(evaluation.id, 0)
    assert score > 0
    assert np.array_equal(all_frames(client, replay), [*frames[::4], frames[-1]])
    assert whole_timeline(client, replay)["mismatch"] is None


def test_videos_keep_the_games_pace_and_end_on_the_cell(client, pacman, tmp_path):
    cell = client.cells(pacman.id, "length", where=["length<=90"], limit=1).cells[0]
    end = pixels(client.frame_png(pacman.id, cell.id))
    exports.write_mp4(client, pacman, cell.id, tmp_path / "a.mp4")
    exports.write_gif(client, pacman, cell.id, tmp_path / "a.gif")

    with av.open(tmp_path / "a.mp4") as container:
        assert container.streams.video[0].average_rate == 15
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(frames) == cell.length + 1
    errors = [np.abs(frame[1::2, 2::4].astype(int) - end).mean() for frame in (frames[0], frames[-1])]
    assert errors[1] < min(errors[0], 8)

    with Image.open(tmp_path / "a.gif") as gif:
        milliseconds = sum(gif.seek(index) or gif.info["duration"] for index in range(gif.n_frames))
        assert np.array_equal(np.array(gif.convert("RGB"))[:, ::2], end)
    assert milliseconds == pytest.approx(1000 * cell.length / 15 + 1000, abs=10)


def test_a_long_video_is_sped_up_to_fit(pacman, monkeypatch):
    monkeypatch.setitem(video.MAX_FRAMES, "mp4", 10)
    film = video.film(Script(pacman.environment, Route(bytes(95), seed=0)), "mp4", 1)
    with av.open(BytesIO(film)) as container:
        assert len(list(container.decode(video=0))) == 11
