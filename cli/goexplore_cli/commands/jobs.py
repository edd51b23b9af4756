"""`goexplore jobs`, `job`, `policies` and `download`."""

from pathlib import Path
from typing import Annotated

import typer

from goexplore_cli.app import Db, Host, Json, Plugins, Ray, Url, app
from goexplore_cli.commands.robustify import Cores, PolicyName, Wait
from goexplore_cli.connecting import connect, protect_database
from goexplore_cli.output import print_json, print_table, say

JobName = Annotated[
    str, typer.Argument(metavar="JOB", help="A job's id, or the name of the policy it trains.")
]

job_app = typer.Typer(
    help="Show, cancel, extend or delete a job.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(job_app, name="job")


@app.command()
def jobs(url: Url = None, db: Db = None, as_json: Json = False) -> None:
    """List the trainings and evaluations."""
    from goexplore_cli.following import summary

    with connect(url, db) as (client, _):
        found = client.jobs()
    if as_json:
        print_json([job.model_dump(mode="json") for job in found])
    elif found:
        print_table(
            ["Id", "Kind", "Policy", "Status", "Progress"],
            [
                (
                    str(job.id),
                    job.kind,
                    job.name if job.kind == "robustify" else job.policy_name,
                    job.status,
                    job.error or summary(job),
                )
                for job in found
            ],
        )
    else:
        say("There are no jobs yet. Start one with: goexplore robustify RUN")


@job_app.command()
def show(job: JobName, url: Url = None, db: Db = None, as_json: Json = False) -> None:
    """Show how far a job has got."""
    from goexplore_cli.following import print_job

    with connect(url, db) as (client, _):
        print_job(client, client.find_job(job), as_json)


@job_app.command()
def cancel(job: JobName, url: Url = None, db: Db = None, as_json: Json = False) -> None:
    """Stop a job. A training keeps its policy, and can be extended later."""
    from goexplore_cli.following import print_job

    with connect(url, db) as (client, _):
        print_job(client, client.cancel_job(client.find_job(job).id), as_json)


@job_app.command()
def extend(
    job: JobName,
    frames: Annotated[str | None, typer.Option(help="The new budget in all.  [default: the old one]")] = None,
    cores: Cores = None,
    wait: Wait = True,
    ray: Ray = None,
    host: Host = "127.0.0.1",
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Carry a training on from its checkpoint."""
    from goexplore_cli.following import JobCommand

    command = JobCommand(url, db, plugins, cores, wait, as_json, ray, host)
    command.see_through(lambda client: client.extend_job(client.find_job(job).id, frames))


@job_app.command()
def delete(job: JobName, url: Url = None, db: Db = None, as_json: Json = False) -> None:
    """Delete a job. A training takes its policy and that policy's evaluations with it."""
    with connect(url, db) as (client, _):
        found = client.find_job(job)
        client.delete_job(found.id)
    if as_json:
        print_json({"deleted": found.id})
    else:
        say(f"Deleted job {found.id}.")


@app.command()
def policies(url: Url = None, db: Db = None, as_json: Json = False) -> None:
    """List the policies."""
    with connect(url, db) as (client, _):
        found = client.policies()
    if as_json:
        print_json([policy.model_dump(mode="json") for policy in found])
    elif found:
        print_table(
            ["Id", "Policy", "Environment", "Frames", "Demo's exploration score"],
            [(str(p.id), p.name, p.environment.name, p.frames, p.demo_score) for p in found],
        )
    else:
        say("There are no policies yet. Train one with: goexplore robustify RUN")


@app.command()
def download(
    policy: PolicyName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write it.")],
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Save a policy's weights as safetensors."""
    protect_database(output, db)
    with connect(url, db, plugins) as (client, _):
        found = client.find_policy(policy)
        output.write_bytes(client.policy_weights(found.id))
    if as_json:
        print_json({"policy": found.name, "file": str(output)})
    else:
        say(f"Wrote {found.name} to {output}. Load it with goexplore_robustify.policy.Policy.load.")
