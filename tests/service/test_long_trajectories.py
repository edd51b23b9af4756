"""100,000 steps in 2,000 segments, through everything that reads a trajectory."""

from goexplore.merge import END_KEY
from goexplore.protocol import Find, Segment
from goexplore.training_settings import RobustifySettings
from tests.support.reports import features_of, report_of
from tests.support.services import new_run

INTO_THE_WALLS = [0, 3]
TO_THE_GOAL = [1, 1, 2, 1, 2, 2]
ACTIONS = (INTO_THE_WALLS * 50_000)[: -len(TO_THE_GOAL)] + TO_THE_GOAL


def test_it_is_verified_replayed_copied_rebuilt_and_made_a_demo(client):
    run = new_run(client, "FrozenLake-v1", env_options={"is_slippery": False, "max_episode_steps": -1})
    segments = [Segment(-n, 50 * n, bytes(ACTIONS[50 * n : 50 * n + 50])) for n in range(2000)]
    find = Find(END_KEY, 1, len(ACTIONS), 1999, features_of(run))
    client.report(run.id, report_of(run, segments=segments, finds=[find]))

    copy = client.copy_run(run.id, client, f"{run.name} again")
    assert client.trajectory(copy.id).actions == ACTIONS
    assert (client.rebuild(copy.id).failed, client.verify(copy.id).failed) == (0, 0)
    assert client.cell_replay(copy.id, 1).steps == len(ACTIONS)
    assert client.request("GET", f"/runs/{copy.id}/cells/1/ancestors").json()[0]["step"] == 0
    job = client.robustify(RobustifySettings.parse({"demos": [{"run": copy.id}]}))
    client.delete_job(job.id)
    assert (job.demo_score, job.demos[0].length) == (1, len(ACTIONS))
