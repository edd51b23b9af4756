"""`goexplore heuristics` and `goexplore worker score`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from goexplore_cli.app import Json, Plugins, Supervised, Url, WorkerName, WorkerUrl, app, worker_app
from goexplore_cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from goexplore.scoring import HeuristicInfo


@app.command()
def heuristics(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Show this one's options.")] = None,
    plugins: Plugins = None,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """List the ways of choosing cells."""
    from goexplore.client import Client
    from goexplore.heuristics import HEURISTICS
    from goexplore.registry import load_plugins
    from goexplore.scoring import HeuristicInfo

    load_plugins(plugins or ())
    if url:
        with Client(url) as client:
            known = client.heuristics()
    else:
        known = HeuristicInfo.all()

    if name is not None:
        one = next((info for info in known if info.name == name), None) or HeuristicInfo.of(HEURISTICS[name])
        if as_json:
            print_json(one.model_dump(mode="json"))
        else:
            _print_options(one)
    elif as_json:
        print_json([info.model_dump(mode="json") for info in known])
    else:
        rows = [(info.name, info.family, "yes" if info.is_learned else "", info.summary) for info in known]
        print_table(["Heuristic", "Family", "Learned", "Chooses by"], rows)
        say("\nSee one's options with: goexplore heuristics rnd\nMix them with: --heuristic ucb:3+rnd:1")


def _print_options(info: "HeuristicInfo") -> None:
    print(f"{info.name}: {info.summary}\n{info.paper}".strip())
    rows = [
        (
            name,
            json.dumps(option.get("default")),
            " | ".join(map(str, option.get("enum", ()))),
            option.get("description"),
        )
        for name, option in info.options["properties"].items()
    ]
    if rows:
        print()
        print_table(["Option", "Default", "Choices", "Meaning"], rows)
        say("\nSet one with: --set heuristic_options.NAME=VALUE")


@worker_app.command("score")
def score_worker(
    url: WorkerUrl,
    run: Annotated[str | None, typer.Option(help="Score only this run, and end with it.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    cpu_share: Annotated[
        float | None,
        typer.Option(
            min=0.01, max=1, help="The most of one core to use.  [default: a quarter of the machine]"
        ),
    ] = None,
    name: WorkerName = None,
    plugins: Plugins = None,
    run_id: Annotated[int | None, typer.Option(hidden=True)] = None,
    is_supervised: Supervised = False,
) -> None:
    """Learn the bonuses of whichever runs need them."""
    from goexplore_cli.stopping import worker_session

    with worker_session(url, plugins, is_supervised) as (client, stop):
        from goexplore_explore.bonuses.devices import use_device
        from goexplore_explore.scorer import score

        use_device(device)
        score(client, run_id if run is None else client.find_run(run).id, name, stop, cpu_share)
