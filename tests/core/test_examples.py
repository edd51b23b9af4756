"""The worked examples of the docs, run as a reader would."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.services import goexplore, goexplore_json

ROOT = Path(__file__).parents[2]
VAULT = ROOT / "examples/vault.py"


def test_the_plugin_in_the_docs_is_short_and_gets_solved(tmp_path):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/own-environments.md").read_text(), re.DOTALL)[1]
    assert VAULT.read_text().endswith(code)
    assert len(code.splitlines()) < 30
    run = goexplore_json("run", "Vault-v0", "--plugin", VAULT, "--frames=40k", "--workers=1", cwd=tmp_path)
    assert (run["settings"]["cells"], run["feature_names"]) == ("vault", ["x", "y", "key"])
    assert run["best_score"] == 1


def test_the_script_solves_its_puzzle(tmp_path):
    script = [sys.executable, ROOT / "examples/hanoi.py"]
    result = subprocess.run(script, capture_output=True, text=True, cwd=tmp_path, timeout=600)
    assert "Score 1 in" in result.stdout, result.stderr
    assert "Overriding" not in result.stderr


def test_check_fails_with_advice_when_a_plugin_is_not_repeatable(tmp_path):
    plugin = tmp_path / "random_vault.py"
    plugin.write_text(VAULT.read_text().replace("np.array([20, 20])", "np.random.randint(40, size=2)"))
    result = goexplore("check", "Vault", "--plugin", plugin, check=False)
    assert result.returncode == 1
    assert result.stdout.split()[:2] == ["repeat", "failed"]
    assert "self.np_random" in result.stderr
