import pytest

from goexplore import RunSettings
from goexplore.errors import InvalidInputError
from goexplore.options import parse_count
from goexplore.processes import usable_cores


@pytest.mark.parametrize(
    "text",
    ["2000000", "2e6", "2E+6", "2_000_000", "2M", "2m", " 2 M ", "2,000,000", "2 000 000", "2000k", ".002B"],
)
def test_a_count_may_be_written_in_many_ways(text):
    assert parse_count(text) == 2_000_000


@pytest.mark.parametrize("text", ["", "0", "-5", "1.5", "2,5M", "0,500", "nan", "inf", "2MB", "1e99", "lots"])
def test_anything_else_is_refused(text):
    with pytest.raises(InvalidInputError, match="not a whole number"):
        parse_count(text)


def test_a_misspelt_setting_gets_a_suggestion():
    with pytest.raises(InvalidInputError, match="Unknown setting 'repaet'; did you mean 'repeat'"):
        RunSettings.parse({"env": "pong", "rollout": {"repaet": 0.5}})


def test_a_bad_value_is_named():
    with pytest.raises(InvalidInputError, match=r"Bad value for rollout\.repeat"):
        RunSettings.parse({"env": "pong", "rollout": {"repeat": 2}})


def test_given_settings_win_over_the_preset_one_by_one():
    settings = RunSettings.parse({"env": "pong", "preset": "paper", "rollout": {"steps": 7}}).with_preset()
    assert (settings.rollout.steps, settings.rollout.repeat, settings.max_episode_frames) == (
        7,
        0.95,
        400_000,
    )


def test_keywords_may_be_typed_in_any_case():
    settings = RunSettings.parse({"env": "pong", "preset": "Paper ", "return_by": "POLICY"})
    assert (settings.preset, settings.return_by) == ("paper", "policy")


def test_a_name_has_one_spelling():
    assert RunSettings(env="pong", name="my\u00a0run").name == "my run"
    assert RunSettings(env="pong", name=" cafe\u0301 ").name == "caf\u00e9"
    with pytest.raises(InvalidInputError, match="control characters"):
        RunSettings.parse({"env": "pong", "name": "a\x1b[2Jb"})


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "6400000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_usable_cores_respect_affinity_and_container_limits(files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores
