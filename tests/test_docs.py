"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from varprior.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


RUNNABLE = {"fitting.md", "README.md", "command-line.md", "eliciting.md", "predictive.md", "sensitivity.md"}


@pytest.mark.parametrize("page", [page for page in PAGES if page.name in RUNNABLE], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "resources", tmp_path / "resources")
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    programs = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    for code in programs:
        exec(code, {})
    commands = re.findall(
        r"^varprior (.*)", "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", ""), re.MULTILINE
    )
    assert commands or programs
    assert [main(shlex.split(command)) for command in commands] == [0] * len(commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
