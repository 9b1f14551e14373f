"""The manual's examples work as written, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from attractorlab.config.loading import load_config

REPO = Path(__file__).parents[1]
PAGES = [REPO / "README.md", *sorted((REPO / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(*languages):
    found = [page for page in PAGES if any(blocks(page, language) for language in languages)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.mark.slow
@pages_with("sh", "python")
def test_a_pages_commands_and_then_its_python_run_in_an_empty_folder(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for language, interpreter in (("sh", ["bash", "-ec"]), ("python", [sys.executable, "-c"])):
        words = [*interpreter, "\n".join(blocks(page, language))]
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pages_with("yaml")
def test_a_pages_configs_are_valid_and_change_something(page, tmp_path):
    for text in blocks(page, "yaml"):
        (tmp_path / "example.yaml").write_text(text)
        assert load_config(REPO / "config.yaml", [tmp_path / "example.yaml"]) != load_config(
            REPO / "config.yaml"
        )


def test_links_lead_to_files_and_the_readme_lists_every_page():
    links = {
        page: {
            (page.parent / link).resolve()
            for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
        }
        for page in PAGES
    }
    assert [target for targets in links.values() for target in targets if not target.exists()] == []
    assert set(PAGES[1:]) <= links[PAGES[0]]
