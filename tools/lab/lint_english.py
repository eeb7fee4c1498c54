"""Refuses English outside its two homes: `language/en` and the firmware's `english.py`.

It reads the code that talks to residents and contacts. There a string may hold two words in a row
or a sentence's first word, or a pattern a word, only where it is for an engineer or an operator: in
a docstring, a `raise`, an exception, a log call or a metric; in a statement whose first line ends
with `# for staff`; or in a file with the line `# All text in this file is for staff.`
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TOP = Path(__file__).parents[2]
HOST = TOP / "tools/companion_tools"
FIRMWARE = TOP / "firmware/companion"
CHECKED = (FIRMWARE, *(HOST / name for name in ("gateway", "care", "plans", "language", "speech")))
EXEMPT = (HOST / "language/en", FIRMWARE / "english.py", FIRMWARE / "usb", HOST / "care/roster")

_FILE_MARK = "# All text in this file is for staff."
_ENGLISH = re.compile(
    r"(?<![\w=<{%/-])[A-Za-z][a-z']*[,.?!]? [a-z][a-z']+\b(?![=_(])"  # two words
    r"|^\W*(?!Bearer|Location|Companion)[A-Z][a-z']+(?:[,.?!:](?: |$)| $| [A-Z])"  # "At {time}"
    r"|(?:\\b|\|)\(?(?:\?:)?[a-z]{3,}"  # a word in a pattern
)
_FOR_ENGINEERS = re.compile(r"(_?log\.\w+|print|Counter|Gauge|Histogram|[\w.]*Error)$")


def english_in(source: str) -> Iterator[tuple[int, str]]:
    """Yield the line and the text of each string that belongs in one of English's homes."""
    lines = source.splitlines()
    pending: list[ast.AST] = [] if _FILE_MARK in lines else [ast.parse(source)]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if _ENGLISH.search(node.value):
                yield node.lineno, node.value
        elif not _is_for_staff(node, lines):
            types = (getattr(node, "annotation", None), getattr(node, "returns", None))
            pending.extend(child for child in ast.iter_child_nodes(node) if child not in types)


def _is_for_staff(node: ast.AST, lines: list[str]) -> bool:
    if isinstance(node, ast.Call):
        return bool(_FOR_ENGINEERS.match(ast.unparse(node.func)))
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return True
    marked = isinstance(node, ast.stmt) and lines[node.lineno - 1].endswith("# for staff")
    return marked or isinstance(node, ast.Raise | ast.Assert)


def main() -> int:
    found = [
        f"{path.relative_to(TOP)}:{line}: English outside its home: {text[:60]!r}"
        for folder in CHECKED
        for path in sorted(folder.rglob("*.py"))
        if not any(path.is_relative_to(exempt) for exempt in EXEMPT)
        for line, text in sorted(english_in(path.read_text()))
    ]
    print("\n".join(found) or "English is all in its homes.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
