"""Read YAML and TOML files that people type into pydantic models.

An error names the file, the line and the key. It never repeats a value, which may be a password.
"""

import difflib
import io
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails
from ruamel import yaml
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from companion_tools.errors import UserError, trying
from companion_tools.plain_text import printable

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000  # counted after aliases, which can make a small file enormous
MAX_CHARACTERS = 4 * MAX_BYTES  # likewise
MAX_PROBLEMS = 8
_MAX_DOTS = 500  # in a line of TOML, since tomllib's work grows as the square of a key's depth
_KEY_SHOWN = 60

Model = TypeVar("Model", bound=BaseModel)
Place = tuple[str | int, ...]
Lines = dict[Place, int]

_UP_TO_VALUE = re.compile(r"^[ \xa0-]*(?:\w+[ \xa0]*[:=][ \xa0]*)?", re.MULTILINE)
_TOML_TABLE = re.compile(r"\s*(\[\[?)\s*([\w.-]+)\s*\]")
_TOML_KEY = re.compile(r"""\s*["']?([\w.-]+)["']?\s*=""")
# Strings and comments, which are passed over, and then the unquoted values that TOML would refuse
# or respell, such as Yes, 10:30 and 00123456. Only a plain whole number is left as it is.
_TOML_BARE = re.compile(
    r"""(?is)"{3}(?:\\.|[^\\])*?(?:"{3,5}|\\?\Z)|'{3}.*?(?:'{3,5}|\Z)|"(?:\\.|[^"\\\n])*"?"""
    r"""|'[^'\n]*'?|#[^\n]*|=[ \t]*(?![1-9]\d{0,8}[\s#,}])"""
    r"(?P<bare>yes|no|on|off|true|false|[+-]?\d[\w:.-]*)(?=[ \t]*[\n#,}])"
)
_PLAIN_WORDS = {
    "string_type": "should be text; put it in quotes",
    "string_too_short": "is too short",
    "string_too_long": "is over {max_length} characters long",
    "too_short": "needs at least {min_length}",
    "too_long": "has {actual_length} entries, and the most is {max_length}",
    "int_parsing": "should be a whole number",
    "float_parsing": "should be a number, such as 1.5",
    "bool_parsing": "should be yes or no",
    "list_type": "should be a list",
    "tuple_type": "should be a list",
    "model_type": "should hold keys and their values",
    "union_tag_invalid": "should have a {discriminator} among {expected_tags}",
}


class Typed(BaseModel):
    """The base of a typed file's models: a key that is not a field is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """Return the text of a file of at most `limit` bytes, in UTF-8 or Notepad's UTF-16."""
    with trying(f"read {path}"), path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        most = f"{limit >> 20} MB" if limit >> 20 else f"{limit >> 10} KB"
        raise UserError(f"{path} is over the limit of {most}")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it again with that encoding") from None


def read_yaml(path: Path, model: type[Model]) -> Model:
    return parse_yaml(read_text(path), model, str(path))


def dump_yaml(data: object) -> str:
    """Return data as a person would type it: in blocks, with its keys in their order."""
    writer, text = yaml.YAML(pure=True), io.StringIO()
    writer.width = 100
    writer.dump(data, text)
    return text.getvalue()


def parse_yaml(text: str, model: type[Model], name: str) -> Model:
    """Return the model in a text. Values stay as typed until it reads them, so `No` survives."""
    # Pasted text may have Unicode's line breaks. A %YAML line would switch to another version.
    text = re.sub(r"(?m)^%YAML", "#", _with_plain_spaces("\n".join(text.splitlines())))
    reader = yaml.YAML(typ="base", pure=True)  # YAML 1.2, which allows {title: Slept well?}
    reader.composer.warn_double_anchors = False  # the warning would show the line
    try:
        if (root := reader.compose(text)) is None:
            raise UserError(f"{name} is empty")
        tree = _YamlTree(text, name)
        data = tree.value(root, ())
    except YAMLError as error:
        raise UserError(_yaml_mistake(error, text, name)) from None
    except RecursionError:
        raise UserError(f"{name} is nested too deeply") from None
    except (ValueError, OverflowError):
        raise UserError(f"{name} has a \\U that is no character; use 'single quotes'") from None
    return _validate(data, model, tree.lines, name)


def read_toml(path: Path, model: type[Model]) -> Model:
    """Return the model in a file. As in YAML, a value that lacks its quotes stays as typed."""
    text = _with_plain_spaces(re.sub(r"\r\n?", "\n", read_text(path))) + "\n"
    rows = text.split("\n")[:-1]
    if any(row.count(".") > _MAX_DOTS for row in rows):
        raise UserError(f"{path} is nested too deeply")
    quoted = _TOML_BARE.sub(lambda it: f'= "{it["bare"]}"' if it["bare"] else it[0], text)
    try:
        data = tomllib.loads(quoted)
    except (RecursionError, ValueError) as error:
        raise UserError(_toml_mistake(error, rows, str(path))) from None
    return _validate(data, model, _toml_lines(rows), str(path))


def _with_plain_spaces(text: str) -> str:
    """Return the text without the no-break spaces that pasting leaves around its keys."""
    return _UP_TO_VALUE.sub(lambda found: found[0].replace("\xa0", " "), text)


class _YamlTree:
    """Turns YAML nodes into text, lists and dicts, and notes the line of each."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        self.lines: Lines = {}
        self._characters = 0

    def value(self, node: yaml.Node, place: Place) -> object:
        self.lines.setdefault(place, node.start_mark.line + 1)
        if len(self.lines) > MAX_VALUES:
            raise UserError(f"{self.name} holds over {MAX_VALUES:,} values")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*place, at)) for at, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if node.style:  # type: ignore[attr-defined]
            return self._text(node)
        if re.match(r" #\w", self.text[node.end_mark.index : node.end_mark.index + 3]):
            raise self._mistake(node, "a # starts a comment; to keep it, put the text in quotes")
        return None if node.value in ("", "~", "null") else self._text(node)

    def _text(self, node: yaml.Node) -> str:
        self._characters += len(node.value)
        if self._characters > MAX_CHARACTERS:
            raise UserError(f"{self.name} repeats over {MAX_CHARACTERS:,} characters by aliases")
        return printable(node.value)

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, object]:
        values = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._mistake(key, "text with brackets or braces needs quotes around it")
            word = self._text(key)
            here = (*place, word)
            if here in self.lines:
                raise self._mistake(
                    key, f"'{word[:_KEY_SHOWN]}' was already given on line {self.lines[here]}"
                )
            self.lines[here] = key.start_mark.line + 1
            if (given := self.value(value, here)) is not None:
                values[word] = given
        return values

    def _mistake(self, node: yaml.Node, cause: str) -> UserError:
        return UserError(f"{self.name}, line {node.start_mark.line + 1}: {cause}")


def _yaml_mistake(error: YAMLError, text: str, name: str) -> str:
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return f"{name}, line {line}: there is a control character; save the file as plain text"
    mark, found = error.problem_mark, f"{error.context} {error.problem}"
    if "'\\t'" in found:
        cause = "there is a tab; use spaces"
    elif "'`'" in found:
        cause = "remove the lines of backticks, or put text that starts with one in quotes"
    elif "mapping values" in found:
        cause = "check the indentation, and put text that holds a colon in quotes"
    elif "single document" in found:
        cause = "a second document starts here; keep one in each file"
    elif error.context_mark and ("quoted scalar" in found or "flow" in found):
        mark, cause = error.context_mark, "check the quotes and brackets that open here"
    elif error.context_mark and "simple key" in found:
        mark, cause = error.context_mark, "a key needs a colon and a space after it"
    else:
        cause = "check the indentation, and put text that starts with a symbol in quotes"
    return f"{name}, line {mark.line + 1}: this is not valid YAML: {cause}"


def _toml_mistake(error: Exception, rows: list[str], name: str) -> str:
    found = re.search(r"at line (\d+)", str(error))
    line = min(int(found[1]), len(rows)) if found else len(rows)
    if str(error).startswith(("Cannot overwrite", "Cannot declare")):
        key = _TOML_KEY.match(rows[line - 1])
        cause = f"'{key[1]}' is given twice" if key else "this section is given twice"
    elif rows[line - 1].startswith("```"):
        cause = "this is not valid TOML: remove the lines of backticks"
    elif "\\" in rows[line - 1]:
        cause = "this is not valid TOML: put text that holds a \\ in 'single quotes'"
    else:
        cause = 'this is not valid TOML: write key = "text", with straight quotes'
    return f"{name}, line {line}: {cause}"


def _toml_lines(rows: list[str]) -> Lines:
    """Return the line of each key, since tomllib does not say."""
    lines: Lines = {}
    counts: dict[Place, int] = {}
    table: Place = ()
    for line, row in enumerate(rows, 1):
        if header := _TOML_TABLE.match(row):
            table = tuple(header[2].split("."))
            lines.setdefault(table, line)
            if header[1] == "[[":
                counts[table] = counts.get(table, -1) + 1
                table = (*table, counts[table])
                lines[table] = line
        elif key := _TOML_KEY.match(row):
            lines.setdefault((*table, *key[1].split(".")), line)
    return lines


def _validate(data: object, model: type[Model], lines: Lines, name: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
    # A misspelt key also leaves the right one missing, and a bad entry leaves its list short.
    around = {p["loc"][:depth] for p in problems for depth in range(len(p["loc"]))}
    misspelt = {p["loc"][:-1] for p in problems if p["type"] == "extra_forbidden"}
    messages = []
    for problem in problems:
        place = problem["loc"]
        if problem["type"] == "missing" and place[:-1] in misspelt:
            continue
        if problem["type"] == "too_short" and place in around:
            continue
        while place and place not in lines:
            place = place[:-1]
        where = f"{name}, line {lines[place]}" if place else name
        messages.append(f"{where}: {_describe(problem, model)}")
        if len(messages) == MAX_PROBLEMS:
            break
    raise UserError(printable("\n".join(messages)))


def _describe(problem: ErrorDetails, model: type[BaseModel]) -> str:
    keys = [part[:_KEY_SHOWN] for part in problem["loc"] if isinstance(part, str)]
    subject = f"'{keys[-1]}'" if keys else "the file"
    if problem["loc"] and isinstance(problem["loc"][-1], int):
        subject = f"entry {problem['loc'][-1] + 1} of {subject}"
    if problem["type"] == "extra_forbidden":
        known = sorted(set(_keys_under(model, keys[:-1])))
        close = difflib.get_close_matches(keys[-1].lower(), known, n=1)
        advice = f"did you mean '{close[0]}'?" if close else f"the keys here are {', '.join(known)}"
        return f"unknown key {subject}" + (f"; {advice}" if known else "")
    if problem["type"] == "missing":
        return f"{subject} is missing"
    if problem["input"] is None or problem["input"] == "":
        return f"{subject} is empty"
    if problem["type"] in _PLAIN_WORDS:
        return f"{subject} {_PLAIN_WORDS[problem['type']].format(**problem.get('ctx', {}))}"
    if problem["msg"].startswith("Input "):
        return subject + problem["msg"].removeprefix("Input")
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{subject}: {cause}" if keys else cause


def _keys_under(annotation: object, keys: list[str]) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or key: field for key, field in annotation.model_fields.items()}
        if not keys:
            yield from fields
        elif keys[0] in fields:
            yield from _keys_under(fields[keys[0]].annotation, keys[1:])
    for inner in get_args(annotation):
        yield from _keys_under(inner, keys)
