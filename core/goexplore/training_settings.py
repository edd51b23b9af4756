"""Settings of training and evaluation. Lengths are in steps unless a name says frames."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from goexplore.options import Count, Name, Options, Preset, Seed
from goexplore.settings import overlay

MAX_DEMOS = 100
MAX_EPISODES = 10_000

Id = Annotated[int, Field(ge=0, lt=2**31)]
Device = Annotated[
    str,
    Field(pattern=r"^(auto|cpu|cuda(:[0-9]{1,2})?)$"),
    BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value),
]


class PlaySettings(Options):
    """The conditions under which a policy plays, and what it sees."""

    sticky_probability: float = Field(0.25, ge=0, lt=1)
    """The chance that a frame repeats the previous frame's action."""
    max_noops: int = Field(30, ge=0, le=1000)
    """Atari episodes open with 0 to this many idle frames."""
    fresh_seeds: bool = True
    """Reset a Gymnasium environment with a new seed each time, instead of the run's own."""
    max_pool: bool = False
    """Show the brighter of a step's last two frames, for games whose sprites flicker."""
    colour: bool = False
    """Show pictures in colour instead of grey."""


class NetworkSettings(Options):
    size: Literal["small", "nature", "paper"] | None = None
    """The widths of the layers. By default `small` on a CPU and `nature` on a GPU."""
    recurrent: bool = False
    """Add a GRU after the dense layer."""
    foreground: bool = True
    """Dim the scenery that the demos show, and brighten what moves in front of it."""


class PPOSettings(Options):
    environments: int | None = Field(None, ge=2, le=4096, multiple_of=2)
    """Environments played at once. By default sized to the machine."""
    rollout_steps: int = Field(32, ge=2, le=2048)
    """Steps of each environment in one batch."""
    burn_in: int = Field(0, ge=0, le=512)
    """Older steps that warm up a recurrent network's memory in an update."""
    epochs: int = Field(3, ge=1, le=100)
    """Passes over each batch."""
    minibatches: int | None = Field(None, ge=1, le=256)
    """Gradient steps in each pass. By default one for every 256 steps of the batch, or 512 on a GPU."""
    learning_rate: float = Field(5e-4, gt=0, le=1)
    """Adam's step size."""
    discount: float = Field(0.995, gt=0, le=1)
    """The discount per step."""
    gae_lambda: float = Field(0.95, ge=0, le=1)
    """Trades bias (0) against variance (1) in advantages."""
    clip_range: float = Field(0.2, gt=0)
    """How far a probability ratio may stray from 1."""
    clip_value: bool = False
    """Clip changes of the value by `clip_range` too."""
    entropy_weight: float = Field(0.002, ge=0)
    """The weight of the entropy bonus."""
    value_weight: float = Field(0.5, ge=0)
    """The weight of the value loss."""
    weight_decay: float = Field(0, ge=0)
    """The L2 penalty on the network's weights."""
    max_gradient_norm: float = Field(0.5, ge=0)
    """Longer gradients are shortened to this. 0 leaves them alone."""
    imitation: Literal["clone", "advantage"] = "clone"
    """`clone` copies every example. `advantage` copies one as far as its return beats the value estimate."""
    imitation_weight: float = Field(0.05, ge=0)
    """The weight of the imitation loss."""
    imitation_share: float = Field(0.125, gt=0, le=1)
    """Examples imitated in each minibatch, as a share of its size."""
    overlap: bool | None = None
    """Play the next batch while learning from the last. By default on with more than one core."""


class CurriculumSettings(Options):
    """The backward algorithm."""

    segments: int = Field(10, ge=1, le=1000)
    """Cut a demo at its rewards into at most this many pieces, each with its own window of starts."""
    window: int = Field(16, ge=1, le=10_000)
    """The width of a window."""
    success_threshold: float = Field(0.2, gt=0, le=1)
    """A window moves back when its starts succeed more often than this, and forward otherwise."""
    move_every: int = Field(1, ge=1, le=10**6)
    """Updates per demo between moves."""
    retreat: int = Field(2, ge=0, le=10_000)
    """How far a window moves forward when its whole segment lacks successes."""
    rehearsal_share: float = Field(0.2, ge=0, lt=1)
    """The share of starts drawn from between a window and its goal."""
    true_start_share: float = Field(0.5, gt=0, le=1)
    """The share of episodes that begin at the true start, once a demo's windows have all arrived."""
    true_start_temperature: float = Field(0.5, ge=0.01, le=10)
    """Divides the logits in episodes from the true start. At 0.5 they play as an evaluation does."""
    free_play_share: float = Field(0, ge=0, le=1)
    """The share of environments that play from the true start with no demo to match."""
    goals_per_episode: int = Field(2, ge=1, le=1000)
    """An episode that starts inside a demo stops after this many segments."""
    skip_detours: bool = True
    """Neither start in, nor imitate, a demo's loops. They are used after all if the windows get stuck."""
    landmark_reward: float = Field(1.0, ge=0, le=1000)
    """In a demo of several segments, what passing the cells of one earns in all."""
    retry_share: float = Field(0.6, ge=0, lt=1)
    """The chance that a death is followed by a short episode from a few steps before it."""
    allowed_lag: int = Field(40, ge=0, le=10**6)
    """How long an episode's score may trail the demo's."""
    lag_growth: float = Field(0.25, ge=0, le=100)
    """Further lag allowed per step played in a segment."""
    allowed_deficit: float = Field(0, ge=0)
    """How far an episode's score may trail the demo's."""
    slack: float = Field(0.25, ge=0, lt=1)
    """Further deficit allowed, as a share of the demo's penalties and of its last reward."""
    extra_steps: int = Field(0, ge=0, le=10**6)
    """After matching a demo, play on for up to this long."""
    end_on_life_loss: bool = True
    """A lost life ends an episode, unless the demo loses it too. A true start goes on with the next."""
    warm_up_steps: int = Field(0, ge=0, le=10**6)
    """Logits are halved for this long after a start, to explore more."""
    reward_power: float = Field(0.5, gt=0, le=1)
    """Rewards are raised to this power, keeping their sign."""
    mean_return: float = Field(1.0, gt=0, le=1000)
    """Rewards are then scaled until this is the demos' mean absolute return."""
    cloning_passes: int = Field(50, ge=0, le=10_000)
    """Passes of imitation over the demos before PPO begins, in at most 2,000 gradient steps."""
    imitation_focus: float = Field(0.0, ge=0, le=1)
    """The share of imitated steps that are drawn from the windows."""
    imitation_fade: float = Field(0.0, ge=0, le=1)
    """How much of a step's imitation weight goes when starts from it succeed."""
    target_success: float = Field(0.9, gt=0, le=1)
    """Training has converged when this share of true starts reliably matches the best demo."""
    stall_updates: int = Field(300, ge=1, le=10**9)
    """A stall is reported after this many updates without progress."""


class DemoChoice(Options):
    run: Id
    cell: Id | None = None
    """By default the run's best cell or, with `until_score`, its shortest way to that score."""


class RobustifySettings(Options):
    """A training job. Settings that are left out come from the preset."""

    demos: list[DemoChoice] = Field(min_length=1, max_length=MAX_DEMOS)
    """The trajectories to learn from. Their runs must share one environment."""
    name: Name | None = None
    """The policy's unique name. By default it is made from the first run's."""
    preset: Preset = "default"
    """`paper` has the schedule and the recurrent network of "First return, then explore"."""
    until_score: float | None = Field(None, gt=0)
    """Cut each demo where it first reaches this score."""
    frames: Count | None = None
    """The budget of frames in all. Without one, training ends when it converges or stalls."""
    stop_when_converged: bool = True
    """Otherwise training uses its whole budget."""
    seed: Seed = 0
    """Seeds the network and the episodes."""
    device: Device = "auto"
    """`cpu`, `cuda`, `cuda:N`, or `auto` for a GPU where the worker has one."""
    play: PlaySettings = PlaySettings()
    network: NetworkSettings = NetworkSettings()
    ppo: PPOSettings = PPOSettings()
    curriculum: CurriculumSettings = CurriculumSettings()

    def with_preset(self) -> Self:
        """These settings, with the preset's values in place of those that were left out."""
        return self.parse(overlay(PRESETS[self.preset], self.model_dump(exclude_unset=True)))


class EvaluationSettings(Options):
    """An evaluation job."""

    policy: Id
    episodes: int = Field(100, ge=1, le=MAX_EPISODES)
    """How many episodes to start. Every one of them counts."""
    max_frames: Count | None = Field(None, le=400_000)
    """Episodes are cut here. By default at ten times the longest demo, less its detours, up to 108,000."""
    temperature: float = Field(0.5, ge=0.01, le=10)
    """Divides the logits. The paper's 0.5 plays more firmly than training does."""
    seed: Seed = 0
    """Seeds the episodes, which never share their seeds' source with training."""
    device: Device = "auto"
    """`cpu`, `cuda`, `cuda:N`, or `auto` for a GPU where the worker has one."""


# The paper gives its lengths in frames, four to a step.
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "play": {"max_pool": True, "colour": True},
        "network": {"size": "paper", "recurrent": True, "foreground": False},
        "ppo": {
            "rollout_steps": 128,
            "burn_in": 64,
            "epochs": 4,
            "minibatches": 1,
            "learning_rate": 1e-4,
            "discount": 0.999,
            "clip_range": 0.1,
            "clip_value": True,
            "entropy_weight": 1e-5,
            "weight_decay": 1e-7,
            "max_gradient_norm": 0,
            "imitation": "advantage",
            "imitation_weight": 0.1 / 17,
            "imitation_share": 1 / 16,
            "environments": 32,
            "overlap": False,
        },
        "curriculum": {
            "segments": 1,
            "window": 32,
            "success_threshold": 0.1,
            "move_every": 2,
            "retreat": 25,
            "rehearsal_share": 0.2,
            "true_start_share": 1 / 32,
            "true_start_temperature": 1,
            "free_play_share": 1 / 11,
            "skip_detours": False,
            "landmark_reward": 0,
            "retry_share": 0,
            "allowed_lag": 13,
            "lag_growth": 0,
            "slack": 0,
            "extra_steps": 274,
            "end_on_life_loss": False,
            "warm_up_steps": 25,
            "reward_power": 1,
            "mean_return": 10,
            "cloning_passes": 0,
            "imitation_focus": 0.7,
            "imitation_fade": 1,
        },
    },
}
