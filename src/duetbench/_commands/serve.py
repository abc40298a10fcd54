"""`duet serve`: a run whose agent comes to us."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
)
from inspect import signature
from typing import ParamSpec

from anyio.from_thread import start_blocking_portal

from duetbench._commands.run import Play, Progress, Run
from duetbench._core.episode.task import Task
from duetbench._core.episode.view import Player
from duetbench._core.errors import warn
from duetbench._results.scores.summary import Summary
from duetbench._runs.backlog import Backlog
from duetbench._runs.roles import Role, listening
from duetbench._runs.serve.episodes import Episodes, ServedEpisode
from duetbench._runs.serve.routes import routes
from duetbench._runs.serve.site import NEEDS_MCP, Site
from duetbench._runs.settings import ServeOptions

P = ParamSpec("P")


class Server:
    """What `serving` and `aserving` give."""

    url: str
    """A POST to `/episodes` under this starts an episode."""
    summary: Summary
    """The run's scores. It is set once the block is left."""


class ServedRun(Run):
    """Making one checks every setting, and `finish` serves until `stop` is called."""

    options: ServeOptions

    def __init__(self, options: ServeOptions, on_listening: Callable[[], None]) -> None:
        self._site: Site[ServedEpisode] = Site(listening(options))
        self._on_listening, self._stopped = on_listening, asyncio.Event()
        super().__init__(options, Role(_vacant, {"kind": "served", "name": options.agent_name}))

    @property
    def url(self) -> str:
        return self._site.url

    def stop(self) -> None:
        self._stopped.set()

    async def finish(
        self, progress: Progress = lambda *_: None, play: Play | None = None
    ) -> Summary:
        return await super().finish(progress, self._serve)

    async def _serve(self, backlog: Backlog) -> None:
        episodes = Episodes(
            self.match,
            self.tasks,
            self.trials,
            backlog.writer,
            self._site,
            concurrency=self.options.concurrency,
            idle_timeout=self.options.idle_timeout,
            may_spend=backlog.may_spend,
            on_record=backlog.on_record,
            stopped=self._stopped,
        )
        async with self._site.open(routes(episodes)):
            try:
                self._on_listening()
                if not self._site.has_mcp:
                    warn(NEEDS_MCP)
                await self._stopped.wait()
            finally:
                await episodes.close()


def _vacant(task: Task) -> Player:
    raise LookupError("Each served episode seats an agent of its own.")


def _asynchronous(
    options: Callable[P, ServeOptions],
) -> Callable[P, AbstractAsyncContextManager[Server]]:
    @asynccontextmanager
    async def aserving(*args: P.args, **kwargs: P.kwargs) -> AsyncIterator[Server]:
        """Serve episodes at `server.url` within the block. The keywords are `duet serve`'s."""
        ready = asyncio.Event()
        run, server = ServedRun(options(*args, **kwargs), ready.set), Server()
        work = asyncio.create_task(run.finish())
        work.add_done_callback(lambda _: ready.set())
        try:
            await ready.wait()
            if not work.done():
                server.url = run.url
                yield server
        finally:
            run.stop()
            server.summary = await work

    returns = AbstractAsyncContextManager[Server]
    vars(aserving)["__signature__"] = signature(options).replace(return_annotation=returns)
    return aserving


def _blocking(
    opened: Callable[P, AbstractAsyncContextManager[Server]],
) -> Callable[P, AbstractContextManager[Server]]:
    @contextmanager
    def serving(*args: P.args, **kwargs: P.kwargs) -> Iterator[Server]:
        """Serve episodes at `server.url` from a thread. The keywords are `duet serve`'s."""
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(opened(*args, **kwargs)) as server,
        ):
            yield server

    returns = AbstractContextManager[Server]
    vars(serving)["__signature__"] = signature(opened).replace(return_annotation=returns)
    return serving


aserving = _asynchronous(ServeOptions)
serving = _blocking(aserving)
