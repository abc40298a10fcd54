"""Turns an async function of an options object into plain functions with those keywords."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
Options = TypeVar("Options")
R = TypeVar("R")


def asynchronous(
    options: Callable[P, Options], work: Callable[[Options], Awaitable[R]]
) -> Callable[P, Coroutine[Any, Any, R]]:
    async def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return await work(options(*args, **kwargs))

    call.__doc__ = options.__doc__
    gives = signature(work).return_annotation
    vars(call)["__signature__"] = signature(options).replace(return_annotation=gives)
    return call


def blocking(function: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, R]:
    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return run_to_end(function(*args, **kwargs))

    return call


def run_to_end(work: Coroutine[Any, Any, R]) -> R:
    """`asyncio.run`, also in a notebook, whose thread already has a running loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_aside(work)
    return asyncio.run(work)


def _run_aside(work: Coroutine[Any, Any, R]) -> R:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(loop.run_until_complete, task).result()
            finally:
                with suppress(RuntimeError):
                    loop.call_soon_threadsafe(task.cancel)  # After an interrupt, stop spending.
    finally:
        loop.close()
