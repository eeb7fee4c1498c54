"""Start asyncio tasks whose failure is never lost."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from companion_tools.logs import cause, log

T = TypeVar("T")

_running: set[asyncio.Task[Any]] = set()  # the event loop keeps only weak references


def spawn(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Start a task, keep it from the garbage collector, and log it if it fails."""
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_finished)
    return task


def _finished(task: asyncio.Task[Any]) -> None:
    _running.discard(task)
    if not task.cancelled() and (error := task.exception()):
        log.error("task_failed", cause=cause(error))


def stop_if_cancelled() -> None:
    """Raise a cancel that a provider has swallowed. Call it after each await of one."""
    task = asyncio.current_task()
    if task and task.cancelling():
        raise asyncio.CancelledError


class VitalTasks:
    """Tasks that must run for as long as their gateway does."""

    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[Any]] = {}

    def spawn(self, name: str, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._tasks[name] = task = spawn(work)
        return task

    def dead(self) -> list[str]:
        """Return the names of those that have raised or returned, but not been cancelled."""
        return [name for name, task in self._tasks.items() if task.done() and not task.cancelled()]


class BackgroundTasks:
    """Tasks that a gateway waits for before it stops."""

    def __init__(self) -> None:
        self._unfinished: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = spawn(work)
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        return task

    async def finish(self) -> None:
        while self._unfinished:  # one task may start another
            await asyncio.wait(self._unfinished)
