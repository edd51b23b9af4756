"""Training on a GPU: its speed against two yardsticks, and the policy score over twenty minutes.

Each call does one piece of under ten minutes and prints all results so far. Call it until it says "done",
or pass --all. It needs stable-baselines3.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path

import ale_py
import gymnasium
import numpy as np
from ale_py.vector_env import AtariVectorEnv
from gymnasium.wrappers import ReshapeObservation, ResizeObservation

from benchmarks.robustify import GAME, evaluate, explore, service, work
from goexplore import Client
from goexplore.jobs import TrainingJob
from goexplore.training_settings import PPOSettings, RobustifySettings
from goexplore_robustify.spaces import HISTORY, PICTURE_HEIGHT, PICTURE_WIDTH

FRAME_SKIP = 4
TRAINING_PIECES = 4
SCORE_TARGETS = {2: 2500, 4: 4753}
"""By the piece after which they are due."""


def vector_env_rate(environments: int, threads: int, batch_size: int, seconds: float) -> float:
    """Frames/s of ale-py's own vector environment with random actions and our preprocessing."""
    env = AtariVectorEnv(
        GAME,
        environments,
        batch_size=batch_size,
        num_threads=threads,
        repeat_action_probability=0.25,
        img_height=PICTURE_HEIGHT,
        img_width=PICTURE_WIDTH,
        maxpool=False,
        use_fire_reset=False,
    )
    random = np.random.default_rng(0)
    env.reset(seed=0)
    steps, started = 0, time.perf_counter()
    while time.perf_counter() - started < seconds:
        env.step(random.integers(env.single_action_space.n, size=batch_size))
        steps += batch_size
    rate = steps * FRAME_SKIP / (time.perf_counter() - started)
    env.close()
    return rate


def stock_env() -> gymnasium.Env:
    gymnasium.register_envs(ale_py)
    env = gymnasium.make("ALE/MontezumaRevenge-v5", obs_type="grayscale")
    env = ResizeObservation(env, (PICTURE_HEIGHT, PICTURE_WIDTH))
    return ReshapeObservation(env, (PICTURE_HEIGHT, PICTURE_WIDTH, 1))


def stable_baselines_rate(batch: int, minibatch: int, cores: int, device: str, seconds: float) -> float:
    """Frames/s of Stable-Baselines3's PPO with the same network, batch, minibatch and epochs."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack

    torch.set_num_threads(1 if device == "cuda" else cores)
    # It has one process for each environment, so it gets as many as the cores can carry.
    environments = 2 * cores
    env = VecFrameStack(SubprocVecEnv([stock_env] * environments), HISTORY)
    epochs = PPOSettings().epochs
    model = PPO(
        "CnnPolicy", env, n_steps=batch // environments, batch_size=minibatch, n_epochs=epochs, device=device
    )
    model.learn(1)
    first, started = model.num_timesteps, time.perf_counter()
    while time.perf_counter() - started < seconds:
        model.learn(1, reset_num_timesteps=False)
    rate = (model.num_timesteps - first) * FRAME_SKIP / (time.perf_counter() - started)
    env.close()
    return rate


def training_job(client: Client, options: argparse.Namespace, name: str) -> TrainingJob:
    settings = RobustifySettings(
        demos=[{"run": client.find_run("explored1").id}],
        name=name,
        until_score=options.demo_score,
        device=options.device,
        stop_when_converged=False,
        network={"size": "nature"},
    )
    return client.robustify(settings, resume=True)


def find_demo(client: Client, options: argparse.Namespace) -> dict:
    run = explore(client, 1, options.demo_score, options.explore_frames, "--cells=domain")
    return {"explored_frames": run.frames, "exploration_score": run.best_score}


def measure_speed(client: Client, options: argparse.Namespace) -> dict:
    import torch

    from goexplore_robustify.devices import Machine
    from goexplore_robustify.ppo import MINIBATCH_STEPS

    machine, seconds = Machine.find(options.device), options.piece_seconds / 6
    count = machine.environments
    emulator = max(vector_env_rate(count, machine.cores, batch, seconds / 2) for batch in (count, count // 2))

    job = training_job(client, options, f"speed-{time.time():.0f}")
    work(client, job, until_seconds=2 * seconds)
    points = client.metrics(job.id)
    client.delete_job(job.id)
    warm, last = points[len(points) // 3], points[-1]
    ours = (last.frames - warm.frames) / (last.seconds - warm.seconds)

    batch = count * job.settings.ppo.rollout_steps
    theirs = stable_baselines_rate(
        batch, MINIBATCH_STEPS[options.device], machine.cores, options.device, seconds
    )
    return {
        "device": torch.cuda.get_device_name() if machine.has_gpu else "cpu",
        "cores": machine.cores,
        "frames_per_second": {
            "ours": round(ours),
            "vector_env": round(emulator),
            "stable_baselines3": round(theirs),
        },
        "share_of_vector_env": {"measured": round(ours / emulator, 3), "target": 0.85},
        "times_stable_baselines3": {"measured": round(ours / theirs, 2), "target": 2},
    }


def train_and_score(piece: int, client: Client, options: argparse.Namespace) -> dict:
    job, _ = work(client, training_job(client, options, "long"), until_seconds=piece * options.piece_seconds)
    evaluation = evaluate(client, job, episodes=options.episodes, device=options.device, seed=piece)
    return {
        "minutes": round(job.seconds / 60, 1),
        "frames": job.frames,
        "policy_score": evaluation.mean,
        "interval": evaluation.interval,
        "max_frames": evaluation.settings.max_frames,
        "target": SCORE_TARGETS.get(piece),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="do every remaining piece")
    parser.add_argument("--folder", type=Path, default=Path("benchmark-results/robustify-gpu"))
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--demo-score", type=float, default=6000)
    parser.add_argument("--explore-frames", type=int, default=10_000_000)
    parser.add_argument("--piece-seconds", type=float, default=300)
    parser.add_argument("--episodes", type=int, default=100)
    options = parser.parse_args()

    pieces = {"demo": find_demo, "speed": measure_speed}
    pieces |= {
        f"training {piece}": partial(train_and_score, piece) for piece in range(1, TRAINING_PIECES + 1)
    }
    file = options.folder / "results.json"
    results = json.loads(file.read_text()) if file.exists() else {}
    remaining = [name for name in pieces if name not in results]
    with service(options.folder) as client:
        for name in remaining if options.all else remaining[:1]:
            results[name] = pieces[name](client, options)
            file.write_text(json.dumps(results, indent=2))
    print(json.dumps(results, indent=2))
    print("done" if len(results) == len(pieces) else f"{len(pieces) - len(results)} pieces to go")


if __name__ == "__main__":
    main()
