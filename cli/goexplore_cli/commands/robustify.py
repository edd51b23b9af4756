"""`goexplore robustify`, `evaluate` and `worker robustify`."""

from typing import TYPE_CHECKING, Annotated

import typer

from goexplore.errors import InvalidInputError
from goexplore_cli.app import (
    Budget,
    Config,
    Db,
    Host,
    Json,
    Plugins,
    Ray,
    Seed,
    Supervised,
    Url,
    WorkerName,
    WorkerUrl,
    app,
    worker_app,
)

if TYPE_CHECKING:
    from goexplore.client import Client
    from goexplore.jobs import Job

PolicyName = Annotated[str, typer.Argument(metavar="POLICY", help="A policy's name or id.")]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, cuda:N or auto.  [default: auto]")]
Cores = Annotated[int | None, typer.Option(min=1, max=1024, help="Cores for the worker.  [default: all]")]
Wait = Annotated[bool, typer.Option(help="Follow the job to its end, or only queue it.")]


@app.command()
def robustify(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Runs whose best trajectories to learn.")
    ],
    cells: Annotated[
        list[int] | None, typer.Option("--cell", help="Learn from this cell of the run instead; repeatable.")
    ] = None,
    until_score: Annotated[float | None, typer.Option(help="Cut each demo where it reaches this.")] = None,
    name: Annotated[str | None, typer.Option(help="The policy to create or resume.")] = None,
    preset: Annotated[str | None, typer.Option(help="`paper` for the published algorithm.")] = None,
    frames: Budget = None,
    device: Device = None,
    cores: Cores = None,
    seed: Seed = None,
    config: Config = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any setting, as in ppo.epochs=4.")
    ] = None,
    wait: Wait = True,
    ray: Ray = None,
    host: Host = "127.0.0.1",
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Train a policy that matches a run's best trajectory despite sticky actions.

    It ends on convergence, at the budget (without one, at a stall) or on Ctrl-C. The same command resumes it.
    """
    from goexplore.training_settings import RobustifySettings
    from goexplore_cli.following import JobCommand
    from goexplore_cli.settings_files import gather_settings

    if cells and len(runs) > 1:
        raise InvalidInputError("--cell picks cells of one run, so name only that run.")
    given = {"until_score": until_score, "name": name, "preset": preset, "frames": frames, "device": device}
    values = gather_settings(config, assignments, **given, seed=seed)

    def queue_job(client: "Client") -> "Job":
        run_ids = [client.find_run(run).id for run in runs]
        demos = [{"run": run, "cell": cell} for run in run_ids for cell in cells or (None,)]
        return client.robustify(RobustifySettings.parse(values | {"demos": demos}), resume=True)

    JobCommand(url, db, plugins, cores, wait, as_json, ray, host).see_through(queue_job)


@app.command()
def evaluate(
    policy: PolicyName,
    episodes: Annotated[int | None, typer.Option(help="[default: 100]")] = None,
    max_frames: Annotated[
        str | None, typer.Option(help="Cut episodes here, such as 108k.  [default: ten times the demo]")
    ] = None,
    temperature: Annotated[float | None, typer.Option(help="Divides the logits.  [default: 0.5]")] = None,
    seed: Seed = None,
    device: Device = None,
    cores: Cores = None,
    wait: Wait = True,
    ray: Ray = None,
    host: Host = "127.0.0.1",
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Score a policy from the true start, with sticky actions and no-ops."""
    from goexplore.training_settings import EvaluationSettings
    from goexplore_cli.following import JobCommand
    from goexplore_cli.settings_files import gather_settings

    given = {"episodes": episodes, "max_frames": max_frames, "temperature": temperature, "device": device}
    values = gather_settings(None, None, **given, seed=seed)

    def queue_job(client: "Client") -> "Job":
        return client.evaluate(EvaluationSettings.parse(values | {"policy": client.find_policy(policy).id}))

    JobCommand(url, db, plugins, cores, wait, as_json, ray, host).see_through(queue_job)


@worker_app.command("robustify")
def robustify_worker(
    url: WorkerUrl,
    device: Annotated[str, typer.Option(help="cpu, cuda, cuda:N or auto.")] = "auto",
    cores: Cores = None,
    job: Annotated[int | None, typer.Option(min=0, help="Take only this job.")] = None,
    name: WorkerName = None,
    plugins: Plugins = None,
    supervised: Supervised = False,
) -> None:
    """Train and evaluate policies, one job at a time."""
    from goexplore_cli.stopping import worker_session
    from goexplore_cli.supervising import worker_name

    with worker_session(url, plugins, supervised) as (client, stop):
        from goexplore_robustify.devices import Machine
        from goexplore_robustify.worker import RobustifyWorker

        machine = Machine.find(device, cores, plugins or ())
        RobustifyWorker(client, name or worker_name("robustify"), machine, stop).run(job)
