"""The firmware's own importer on CPython, where replacing `time` would break the library."""

import builtins
import importlib
import sys
from collections.abc import Callable, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from virtual import flash, runtime

# What the unit has, and CPython has in much the same form.
_LIBRARY = "array binascii collections errno hashlib heapq io json math random re struct".split()  # noqa: SIM905


def _print_exception(error: BaseException, file: Any = sys.stdout) -> None:
    file.write(runtime.describe(error))


class Importer:
    def __init__(
        self,
        modules: dict[str, Any],
        path: list[str],
        replaced: dict[str, Any],
        exists: Callable[[str], bool],
        source: Callable[[str], bytes],
    ) -> None:
        self._modules, self._exists, self._source = modules, exists, source
        self._builtins = vars(builtins) | replaced | {"__import__": self._import}
        modules["micropython"] = SimpleNamespace(const=lambda value: value)
        modules["sys"] = SimpleNamespace(
            modules=modules,
            path=path,
            print_exception=_print_exception,
            stdout=sys.stdout,
            exit=sys.exit,
            implementation=sys.implementation,
            platform=sys.platform,
            version=sys.version,
        )

    def globals(self, name: str) -> dict[str, Any]:
        return {"__name__": name, "__builtins__": self._builtins}

    def _import(
        self,
        name: str,
        scope: Any = None,
        local_scope: object = None,
        names: Sequence[str] | None = None,
        level: int = 0,
    ) -> Any:
        if level:
            package = scope["__name__"].rsplit(".", level - ("__path__" in scope))[0]
            name = f"{package}.{name}".rstrip(".")
        module = self._load(name)
        if not names:
            return self._modules[name.partition(".")[0]]
        for child in names:
            if hasattr(module, "__path__") and not hasattr(module, child):
                self._load(f"{name}.{child}")
        return module

    def _load(self, name: str) -> Any:
        if name in _LIBRARY:
            self._modules[name] = importlib.import_module(name)
        parent_name, _, leaf = name.rpartition(".")
        parent = self._load(parent_name) if parent_name else None
        if name in self._modules:
            return self._modules[name]
        for folder in [parent.__path__] if parent else self._modules["sys"].path:
            stem = f"{folder}/{leaf}" if folder else leaf
            if flash.mode_of(stem) == flash.FOLDER or self._exists(stem + ".py"):
                module = self._execute(name, stem)
                if parent:
                    setattr(parent, leaf, module)
                return module
        raise ImportError(f"no module named '{name}'")

    def _execute(self, name: str, stem: str) -> ModuleType:
        module = self._modules[name] = ModuleType(name)
        scope = vars(module)
        scope.update(self.globals(name), __file__=stem + ".py")
        if flash.mode_of(stem) == flash.FOLDER:
            scope.update(__path__=stem, __file__=stem + "/__init__.py")
        try:
            if self._exists(scope["__file__"]):
                exec(compile(self._source(scope["__file__"]), scope["__file__"], "exec"), scope)
        except BaseException:
            del self._modules[name]
            raise
        return module
