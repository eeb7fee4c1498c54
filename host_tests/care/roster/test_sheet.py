"""Finding a CSV file's separator. `cli/test_import.py` has the rest of an import."""

from itertools import permutations

import pytest

from companion_tools.care.roster import sheet


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", ["", "Residents, Oak House; 2027\n\n", "Name, flat and notes\n"])
@pytest.mark.parametrize("heading", ["Name", '"Name"', '"Name (e.g. Ada, Bea; Cy)"'])
def test_the_separator_is_that_of_the_headings(separator, title, heading):
    rows = [heading, "Flat", '"GP, or nurse"'], ["Ada", "7", '"Dr Kay, on Mondays"']
    text = title + "\n".join(map(separator.join, rows))
    [row] = sheet.read(text.encode()).rows
    assert row.cells == {("name", 1): "Ada", ("flat", 1): "7"}


@pytest.mark.parametrize("text", ["Name\nAda", "Name;GP, or nurse\nAda;Kay, Dr"])
def test_neither_one_column_nor_a_comma_in_a_heading_misleads(text):
    assert [row.cells for row in sheet.read(text.encode()).rows] == [{("name", 1): "Ada"}]


@pytest.mark.parametrize(("separator", "mark"), list(permutations(",;\t|", 2)))
@pytest.mark.parametrize("heading", ["Notes{} other", "GP{0} nurse{0} other", "Doctor's{} 'own'"])
def test_another_separator_in_a_heading_does_not_mislead(separator, mark, heading):
    text = f"Name{separator}{heading.format(mark)}\nAda{separator}Kay"
    assert [row.cells for row in sheet.read(text.encode()).rows] == [{("name", 1): "Ada"}]
