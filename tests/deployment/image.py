"""Runs the Dockerfile's build stage in a scratch folder, with no Docker engine, and tries what it installs.

It installs every library afresh, so it is not part of the test suite: python -m tests.deployment.image
Further arguments override the Dockerfile's own, as in TORCH_OPTIONS= for torch from pip's usual index.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from tests.support.databases import free_port
from tests.support.services import wait_for

ROOT = Path(__file__).parents[2]
PREFIX = "/opt/goexplore"


def stages():
    found = []
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        instruction, _, rest = line.partition(" ")
        if instruction == "FROM":
            found.append([])
        elif instruction.isupper():
            found[-1].append((instruction, rest))
    return found


def copy_context(folder):
    """What .dockerignore lets through."""
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    allowed = [rule[1:] for rule in rules if rule.startswith("!")]
    for name in subprocess.check_output(["git", "ls-files", *allowed], cwd=ROOT, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)


def build(steps, source, prefix, overrides):
    variables = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for instruction, rest in steps:
        print(instruction, rest, flush=True)
        if instruction in ("ARG", "ENV"):
            variables |= dict(word.split("=", 1) for word in shlex.split(rest))
        elif instruction == "COPY" and rest == ". ./":
            copy_context(source)
        elif instruction == "COPY":
            shutil.copy(ROOT / rest.removesuffix(" ./"), source)
        elif instruction == "RUN":
            command = rest.replace(PREFIX, str(prefix))
            subprocess.run(
                command, shell=True, check=True, cwd=source, env=os.environ | variables | overrides
            )
        else:
            assert instruction == "WORKDIR", instruction


def try_out(final, prefix, folder):
    """The image's own command must serve the UI, and the installed workers must explore and train."""
    (program,) = json.loads(final["ENTRYPOINT"])
    program, port = prefix / "bin" / program, free_port()
    local = {"0.0.0.0": "127.0.0.1", final["EXPOSE"]: str(port)}
    command = [program, *(local.get(word, word) for word in json.loads(final["CMD"]))]
    with subprocess.Popen(command, cwd=folder) as service:
        try:
            wait_for(lambda: (folder / "goexplore.db-wal").exists())
            for arguments in (
                "run montezuma_revenge --frames 4k --workers 1",
                "verify montezuma_revenge",
                "run FrozenLake-v1 --name lake --frames 4k --workers 1 --set env_options.is_slippery=false",
                "robustify lake --frames 500 --cores 1",
            ):
                subprocess.run([program, *arguments.split()], check=True, cwd=folder)
            assert "<script" in httpx.get(f"http://127.0.0.1:{port}/", trust_env=False).text
        finally:
            service.terminate()
    assert service.returncode == 0


def main():
    build_stage, final_stage = stages()
    assert ("COPY", f"--from=build {PREFIX} {PREFIX}") in final_stage
    assert int(dict(final_stage)["USER"]) != 0
    with tempfile.TemporaryDirectory() as scratch:
        source, prefix, data = (Path(scratch, name) for name in ("source", "prefix", "data"))
        source.mkdir()
        data.mkdir()
        build(build_stage, source, prefix, dict(argument.split("=", 1) for argument in sys.argv[1:]))
        shutil.rmtree(source)
        try_out(dict(final_stage), prefix, data)
    print("The Dockerfile's steps install a goexplore that works.")


if __name__ == "__main__":
    main()
