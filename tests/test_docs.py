"""The docs' quick commands and examples, run as a reader would but on a small budget."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.services import goexplore

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
# Where an option is given twice, the last one counts.
SMALL_BUDGETS = {
    "run": ["--frames=3k", "--workers=1"],
    "compare": ["--frames=2k", "--seeds=1"],
    "robustify": ["--frames=3k"],
    "evaluate": ["--episodes=1", "--max-frames=200"],
    "return": ["--episodes=1"],
}
ENOUGH_FOR_THE_KEY = "--frames=60k"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "name",
    [
        "README",
        *(f"docs/{n}" for n in ("exploring", "search", "heuristics", "robustifying", "policy-return")),
    ],
)
def test_a_pages_first_commands_and_its_scripts_work(name, tmp_path):
    page = ROOT / f"{name}.md"
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    block = next(block for block in blocks(page, "sh") if "goexplore run" in block)
    for line in block.splitlines():
        program, command, *arguments = shlex.split(line, comments=True)
        if program == "goexplore":
            enough = [ENOUGH_FOR_THE_KEY] if command == "run" and "robustify" in block else []
            goexplore(command, *arguments, *SMALL_BUDGETS.get(command, []), *enough, cwd=tmp_path)
    for script in blocks(page, "python"):
        if script.startswith(("from ", "import ")):
            subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=600)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
