"""The turn loop: fetch each move that an episode awaits."""

import asyncio
import re
from collections.abc import AsyncGenerator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import End, Ending, Move
from duetbench._core.episode.view import Player
from duetbench._core.errors import warn
from duetbench._core.text import encodable
from duetbench._core.usage import Usage
from duetbench._core.world.tools import Side
from duetbench._players.models.chat import ContextOverflow, Misconfigured, ModelError, Refused
from duetbench._system.environment import environment

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


class PlayerFailed(Exception):
    """Ends the episode as the player's fault, under this label."""

    def __init__(self, reason: Ending, detail: str) -> None:
        super().__init__(detail)
        self.reason: Ending = reason


def is_stateful(player: Player) -> bool:
    """A player that is an async context manager lives for one episode, and remembers it."""
    return isinstance(player, AbstractAsyncContextManager)


async def turns(episode: Episode, players: Mapping[Side, Player]) -> AsyncGenerator[Episode]:
    """The episode after every move, so a caller that is cancelled still holds the latest.

    A stateful player is entered before its first move, and left when this generator is closed.
    A player's failure ends the episode. Only `Misconfigured`, which no episode can get past,
    is raised.
    """
    waiting = dict(players)
    async with AsyncExitStack() as stack:
        while side := episode.awaits:
            try:
                if isinstance(newcomer := waiting.pop(side, None), AbstractAsyncContextManager):
                    await newcomer.__aenter__()
                    stack.push_async_callback(leave, newcomer, side)
                move = await players[side](episode.view)
            except Misconfigured:
                raise
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                if (running := asyncio.current_task()) and running.cancelling():
                    raise  # It is the run that is stopping, and not the player.
                episode = episode.close(end_for(error, side))
            else:
                episode = await played(episode, move)
            yield episode


async def played(episode: Episode, move: Move) -> Episode:
    """The episode after a move, whose searches are waited for without holding up other ones."""
    if (searcher := episode.suite._searcher) and episode.awaits == "agent" and move.calls:
        try:
            await searcher.fetch(move.calls)
        except Misconfigured:
            raise
        except ModelError as error:
            return episode.close(_setback(error, "agent", move.usage))
    return episode.play(move)


def end_for(error: BaseException, side: Side) -> End:
    if isinstance(error, PlayerFailed):
        return End(error.reason, side, str(error), side)
    if isinstance(error, ContextOverflow):
        return End("context_overflow", side, str(error), side, error.usage)
    if isinstance(error, ModelError):
        return _setback(error, side, error.usage)
    return End("crash", side, _described(error), side)


def _setback(error: ModelError, side: Side, usage: Usage | None) -> End:
    reason: Ending = "refused" if isinstance(error, Refused | ContextOverflow) else "outage"
    return End(reason, "infrastructure", str(error), side, usage)


async def leave(player: AbstractAsyncContextManager[object], name: str) -> None:
    """The episode is over by now, so a failure to clean up cannot change its verdict."""
    try:
        await player.__aexit__(None, None, None)
    except Exception as error:
        problem = _described(error)
        warn(f"The {name} failed to clean up. {problem}")


def _described(error: BaseException) -> str:
    return without_secrets(f"{type(error).__name__}: {error}")


def without_secrets(text: str) -> str:
    """For the message of an exception in a user's code, which can quote a key."""
    for name, value in environment().items():
        if len(value) >= 8 and _SECRET_NAME.search(name):
            text = text.replace(value, f"<{name}>")
    return encodable(text)
