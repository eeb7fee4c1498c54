import re
import tomllib
from pathlib import Path

import pytest

from companion import protocol, settings
from lab import diagram

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
ARCHITECTURE = (TOP / "docs/architecture.md").read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_state_diagrams_are_those_that_the_tables_give():
    assert diagram.unit() in ARCHITECTURE
    assert diagram.call() in ARCHITECTURE


@pytest.mark.parametrize(
    ("heading", "package"),
    [("The host", "tools/companion_tools"), ("The firmware", "firmware/companion")],
)
def test_each_map_lists_the_folders_in_the_order_that_the_linter_holds(heading, package):
    linter = tomllib.loads((TOP / "pyproject.toml").read_text())["tool"]["importlinter"]
    [contract] = [c for c in linter["contracts"] if c.get("containers") == [Path(package).name]]
    names = [name for layer in contract["layers"] for name in layer.split(" | ")]
    section = ARCHITECTURE.split(f"### {heading}\n")[1].split("\n#")[0]
    mapped = re.findall(r"^\| `(\w+)/`", section, re.MULTILINE)
    assert mapped == [name for name in names if (TOP / package / name / "__init__.py").exists()]


def test_the_places_that_a_newcomer_is_sent_to_exist():
    table = ARCHITECTURE.split("| To find |")[1].split("\n\n")[0]
    roots = [TOP / "firmware/companion", TOP / "tools/companion_tools"]
    places = re.findall(r"`([\w/.]+)`", table)
    assert places
    assert [p for p in places if not any(any(root.rglob(p)) for root in roots)] == []


def test_every_benchmark_has_its_figures():
    names = [path.stem for path in TOP.glob("tools/lab/bench/[a-z]*.py")]
    text = (TOP / "docs/figures.md").read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("protocol.md", [*protocol.FROM_UNIT, *protocol.FROM_GATEWAY]),
        ("install.md", [*settings.REQUIRED, *settings.DEFAULTS]),
    ],
)
def test_every_message_and_setting_is_documented(page, names):
    text = (TOP / "docs" / page).read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", [*PAGES, TOP / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    assert page.name in PAGES[0].read_text() or page == PAGES[0]
