"""The unit's `os`, on the flash."""

import os

from virtual import clock, flash
from virtual.runtime import Iterator

_BLOCKS = 1280  # 5 MiB

sep = "/"
urandom = os.urandom


def getcwd() -> str:
    return flash.cwd


def chdir(path: str) -> None:
    listdir(path)
    flash.cwd = flash.absolute(path)


def stat(path: str) -> "tuple[int, ...]":
    with clock.inside:
        if flash.absolute(path) == "/":
            return (flash.FOLDER,) + (0,) * 9
        found = os.stat(flash.on_host(path))
        mode = found[0] & 0xF000
        return mode, 0, 0, 0, 0, 0, 0 if mode == flash.FOLDER else found[6], 0, 0, 0


def listdir(path: str = "") -> "list[str]":
    if flash.absolute(path) == "/":
        return [flash.ROOT[1:]]
    return sorted(os.listdir(flash.on_host(path)))


def ilistdir(path: str = "") -> "Iterator[tuple[str, int, int, int]]":
    for name in listdir(path):
        found = stat(flash.absolute(path) + "/" + name)
        yield name, found[0], 0, found[6]


def _blocks_used(path: str) -> int:
    used = 2
    for name, mode, _, size in ilistdir(path):
        is_folder = mode == flash.FOLDER
        used += _blocks_used(path + "/" + name) if is_folder else -(-size // flash.BLOCK_BYTES)
    return used


def statvfs(path: str) -> "tuple[int, ...]":
    free = _BLOCKS - _blocks_used(flash.ROOT)
    return flash.BLOCK_BYTES, flash.BLOCK_BYTES, _BLOCKS, free, free, 0, 0, 0, 0, 255


def mkdir(path: str) -> None:
    if not flash.mode_of(path):
        flash.charge(flash.absolute(path))
    os.mkdir(flash.on_host(path))


def remove(path: str) -> None:
    """Remove a file or an empty folder, as littlefs does with any of these calls."""
    is_folder = stat(path)[0] == flash.FOLDER
    flash.charge(flash.absolute(path))
    (os.rmdir if is_folder else os.remove)(flash.on_host(path))


rmdir = unlink = remove


def rename(old: str, new: str) -> None:
    stat(old)
    flash.charge(flash.absolute(new))
    os.rename(flash.on_host(old), flash.on_host(new))


def sync() -> None:
    """Do nothing, since littlefs has stored a file by the time it is closed."""
