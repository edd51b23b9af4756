"""Requests generated from the OpenAPI schema never make the service fail."""

import json
import os
import subprocess
import sys

from goexplore import Client
from tests.support import databases
from tests.support.policies import evaluated_training
from tests.support.services import explored_run, serve

EXAMPLES = os.environ.get("GOEXPLORE_FUZZ_EXAMPLES")
"""Set it for a thorough search, which adds boundary values and takes minutes."""
HOOKS = databases.__file__.replace("databases", "fuzzing_hooks")


def settings(run, held):
    """Random values would mostly name nothing, and get no further than a 404."""
    likely = {
        "path.run_id path.job_id path.policy_id body.run body.policy body.demos[*].run": [1, 2],
        "path.cell_id path.index path.room body.key_version body.segments[*].parent": [0, 1],
        "body.env": ["FrozenLake-v1", "CartPole-v1"],
        "body.heuristic query.bonus": ["rnd", "go-explore"],
        "body.fingerprint": [run.traits.fingerprint],
        "body.token": [held.token],
    }
    lines = []
    for number, (places, values) in enumerate(likely.items()):
        lines.append(f"dictionaries.d{number}.values = {json.dumps(values)}")
        lines += [
            f'parameters."{place}" = {{dictionary = "d{number}", probability = 0.8}}'
            for place in places.split()
        ]
    return "\n".join(lines)


def test_no_generated_request_gets_a_server_error(tmp_path, request):
    database = databases.new_database(os.environ.get("GOEXPLORE_FUZZ_DATABASE", "postgresql"), request)
    with serve(database) as server, Client(server.url) as client:
        lake = explored_run(client, "FrozenLake-v1", env_options={"is_slippery": False})
        game = explored_run(client, frames=1000, cells="domain", heuristic="rnd")
        _, held, _ = evaluated_training(client, lake)
        client.change_run(game.id, frames=None)
        (tmp_path / "schemathesis.toml").write_text(settings(game, held))

        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["--checks=not_a_server_error", "--seed=0", "--suppress-health-check=all", "--no-shrink"]
        command += [f"--max-examples={EXAMPLES or 3}", f"--phases={'coverage,' * bool(EXAMPLES)}fuzzing"]
        command.append("--request-timeout=120")
        # Deleting comes last, so that the rest has something to work on.
        for methods in ("--exclude-method=DELETE", "--include-method=DELETE"):
            environment = os.environ | {"SCHEMATHESIS_HOOKS": HOOKS}
            assert subprocess.run([*command, methods], cwd=tmp_path, env=environment).returncode == 0
