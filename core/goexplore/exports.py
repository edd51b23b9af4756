"""A cell's trajectory as a file."""

import csv
from pathlib import Path

import numpy as np

from goexplore.client import Client
from goexplore.environment import DiscreteActions
from goexplore.models import Run


def write_json(client: Client, run: Run, cell_id: int, path: Path) -> None:
    path.write_text(client.trajectory(run.id, cell_id).model_dump_json() + "\n", "utf-8")


def write_csv(client: Client, run: Run, cell_id: int, path: Path) -> None:
    """One row per step: a discrete action with its name, or a continuous one's components."""
    actions = np.array(client.trajectory(run.id, cell_id).actions)
    space = run.traits.actions
    if isinstance(space, DiscreteActions):
        names = dict(zip(space.codes, space.names, strict=True))
        header, rows = ["action", "action_name"], [[code, names[code]] for code in actions.tolist()]
    else:
        header = [f"action_{component}" for component in range(len(space.low))]
        rows = actions.reshape(-1, len(header)).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["step", *header], *([step, *row] for step, row in enumerate(rows))])


def write_mp4(client: Client, run: Run, cell_id: int, path: Path) -> None:
    path.write_bytes(client.video(client.cell_replay(run.id, cell_id), "mp4"))


def write_gif(client: Client, run: Run, cell_id: int, path: Path) -> None:
    path.write_bytes(client.video(client.cell_replay(run.id, cell_id), "gif"))
