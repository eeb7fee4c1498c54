"""Finds a module's viper functions: in its source, and as machine code in its .mpy file."""

import ast
import io
from collections.abc import Iterator
from dataclasses import dataclass

_HEADER_BYTES = 4
_BYTECODE, _VIPER = 0, 2  # kinds of code block
_LAST_SINGLETON, _STR, _BYTES, _TUPLE = 4, 5, 6, 10  # kinds of constant


def functions(source: str | bytes) -> list[ast.FunctionDef]:
    if b"viper" not in (source.encode() if isinstance(source, str) else source):
        return []  # as in most modules, which are slow to parse
    found = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef)
        and "micropython.viper" in map(ast.unparse, node.decorator_list)
    ]
    return sorted(found, key=lambda function: function.lineno)


def miscompiled(source: str | bytes) -> Iterator[ast.Subscript]:
    """Yield each store at a constant index, where 1.25's compiler stores the wrong register.

    Index 0 takes another path. An index that names no local may be folded into a constant.
    """
    for function in functions(source):
        nodes = list(ast.walk(function))
        local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        for node in nodes:
            if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
                names = {name.id for name in ast.walk(node.slice) if isinstance(name, ast.Name)}
                if not names & local and ast.unparse(node.slice) != "0":
                    yield node


@dataclass(frozen=True)
class Compiled:
    """What running its viper functions needs of an .mpy file."""

    names: list[str]  # its interned strings, the source's path first; "" for a built-in one
    constants: int  # how many
    blocks: list[bytes]  # each viper function's machine code, in the order of the source


def read(mpy: bytes) -> Compiled:
    """Parse an .mpy file. Raise ValueError if it is damaged, or has machine code but not viper."""
    file = _Reader(mpy[_HEADER_BYTES:])
    name_count, constants = file.number(), file.number()
    names = [file.name() for _ in range(name_count)]
    for _ in range(constants):
        file.skip_constant()
    return Compiled(names, constants, list(file.blocks()))


class _Reader(io.BytesIO):
    def take(self, count: int) -> bytes:
        data = self.read(count)
        if len(data) < count:
            raise ValueError("the .mpy file is cut short")
        return data

    def number(self) -> int:
        """Read a number: big-endian, seven bits a byte."""
        number, byte = 0, 0x80
        while byte & 0x80:
            byte = self.take(1)[0]
            number = number << 7 | byte & 0x7F
        return number

    def name(self) -> str:
        length, built_in = divmod(self.number(), 2)
        return "" if built_in else self.take(length + 1)[:-1].decode()

    def skip_constant(self) -> None:
        kind = self.take(1)[0]
        if kind == _TUPLE:
            for _ in range(self.number()):
                self.skip_constant()
        elif kind > _LAST_SINGLETON:
            self.take(self.number() + (kind in (_STR, _BYTES)))  # those two end in a NUL

    def blocks(self) -> Iterator[bytes]:
        head = self.number()
        code, kind, has_children = self.take(head >> 3), head & 3, head & 4
        if kind == _VIPER:
            self.number()  # its flags
            yield code
        elif kind != _BYTECODE:
            raise ValueError("the .mpy file has machine code that is not viper")
        for _ in range(self.number() if has_children else 0):
            yield from self.blocks()
