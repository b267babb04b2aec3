"""The README's examples work word for word, and the manual's links lead somewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def run_examples(server_url, tmp_path):
    """Run a page's shell blocks in order, and return what each printed."""
    if not shutil.which("curl"):
        pytest.skip("curl is not installed.")
    environment = {
        **os.environ,
        "no_proxy": "*",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }

    def run(page):
        blocks = re.findall(r"```sh\n(?!make )(.*?)```", (ROOT / page).read_text(), flags=re.DOTALL)
        scripts = [block.replace("http://127.0.0.1:8000", server_url) for block in blocks]
        return [
            subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment)
            for script in scripts
        ]

    return run


def test_the_readme_gives_the_answers_that_it_shows(run_examples, tmp_path):
    answer, *_ = run_examples("README.md")
    header, _, *rows = (
        [cell.strip(" `") for cell in line.split("|")[1:-1]]
        for line in re.search(r"\| `id`.*?\n\n", PAGES[0].read_text(), flags=re.DOTALL)[0]
        .strip()
        .splitlines()
    )
    shown = [
        [
            f"{unit[name]:.2f}" if isinstance(unit[name], float) else json.dumps(unit[name]).strip('"')
            for name in header
        ]
        for unit in json.loads(answer)["units"]
    ]
    assert shown == rows
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "estimates.xlsx").read_bytes().startswith(b"PK")


def test_a_late_unit_is_scored_as_the_manual_says(run_examples):
    _, scored = run_examples("docs/model.md")
    [unit] = json.loads(scored)["units"]
    assert unit["raw_rate"] < unit["estimate"] < unit["expected_rate"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
