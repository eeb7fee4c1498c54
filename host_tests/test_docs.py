import re
import tomllib
from pathlib import Path

import pytest

from companion import protocol, settings
from lab import diagram

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_state_diagrams_are_those_that_the_tables_give():
    assert diagram.unit() in (TOP / "docs/architecture.md").read_text()
    assert diagram.call() in (TOP / "docs/care.md").read_text()


def test_the_hosts_layers_are_drawn_as_the_linter_holds_them():
    linter = tomllib.loads((TOP / "pyproject.toml").read_text())["tool"]["importlinter"]
    drawing = (TOP / "docs/architecture.md").read_text().split("```text\n")[1].split("```")[0]
    drawn = [" | ".join(line[:27].split()) for line in drawing.splitlines()]
    assert drawn == linter["contracts"][0]["layers"]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("protocol.md", [*protocol.FROM_UNIT, *protocol.FROM_GATEWAY]),
        ("settings.md", [*settings.REQUIRED, *settings.DEFAULTS]),
    ],
)
def test_every_message_and_setting_is_documented(page, names):
    text = (TOP / "docs" / page).read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    assert page.name in PAGES[0].read_text() or page == PAGES[0]
