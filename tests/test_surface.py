"""What a release offered stays, and all of it is in the manual. See surface.py to add to it."""

import re

import pytest
import surface
from support import ROOT

from palace.cli.app import build_command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def offered():
    return surface.surface()


def test_nothing_released_is_taken_away(offered):
    assert set(surface.PINNED.read_text().splitlines()) - offered == set()


def test_what_is_new_is_pinned_on_purpose(offered):
    assert offered - set(surface.PINNED.read_text().splitlines()) == set()


def test_the_command_reference_is_current():
    assert surface.REFERENCE.read_text(encoding="utf-8") == surface.reference()


def test_every_command_has_an_example_and_every_option_has_help():
    for path, command in list(surface.commands(build_command()))[1:]:
        assert f"palace {path}" in command.help.partition("Example:")[2], path
        assert all(param.help for param in command.params), path


@pytest.mark.parametrize(
    ("kinds", "page"), [(("python", "field", "member"), "python"), (("tool",), "mcp"), (("setting",), "settings")]
)
def test_every_name_is_documented(offered, kinds, page):
    words = set(re.findall(r"\w+", (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")))
    names = {line.split()[1].rstrip(":").rpartition(".")[2] for line in offered if line.split()[0] in kinds}
    assert {name for name in names if not name.startswith("__")} - words == set()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists() and (not anchor or anchor in anchors(linked)), f"{target}#{anchor}"
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")
