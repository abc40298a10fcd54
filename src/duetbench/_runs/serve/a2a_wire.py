"""Turns as A2A messages, through the official client."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from typing import Any

import httpx2
from a2a.client import Client, ClientConfig, create_client
from a2a.helpers import get_data_parts, get_text_parts, new_text_message
from a2a.types import GetTaskRequest, Message, Part, Role, SendMessageRequest, Task, TaskState
from a2a.utils.errors import A2AError

from duetbench._core.episode.events import Move
from duetbench._players.blame import PlayerFailed
from duetbench._runs.serve.a2a_text import Dialogue
from duetbench._runs.serve.endpoint import AgentUrl
from duetbench._runs.serve.protocol import Json, read_move
from duetbench._runs.serve.remote import Ask

_BUSY = TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING
_ANSWERED = TaskState.TASK_STATE_COMPLETED, TaskState.TASK_STATE_INPUT_REQUIRED
_POLL_SECONDS = 0.25
_HISTORY = 1
"""The least that can be asked for: servers of version 0.3 take 0 to mean all of it."""


class A2aWire:
    def __init__(self, endpoint: AgentUrl) -> None:
        self.endpoint = endpoint
        self._client: Client | None = None

    async def check(self) -> None:
        await self.client()

    def new_episode(self) -> Ask:
        return _Context(self).ask

    async def client(self) -> Client:
        """The agent's card is read once it can be, and then kept."""
        if self._client is None:
            config = ClientConfig(
                streaming=False,
                httpx_client=httpx2.AsyncClient(transport=_ToNamedHost(self.endpoint)),
                supported_protocol_bindings=["JSONRPC", "HTTP+JSON"],
            )
            try:
                self._client = await create_client(str(self.endpoint.url.with_query(None)), config)
            except (A2AError, ValueError):
                detail = "The agent has no A2A card that offers JSON-RPC or HTTP+JSON."
                raise PlayerFailed("crash", detail) from None
        return self._client


class _ToNamedHost(httpx2.AsyncBaseTransport):
    """Requests go to the host that the user named, whichever one the card names.

    That keeps credentials there, and a card written inside a container often has the wrong host.
    """

    def __init__(self, endpoint: AgentUrl) -> None:
        self._endpoint = endpoint

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        kept = ("content-type", "accept", "a2a-version")
        headers = {name: value for name, value in request.headers.items() if name in kept}
        body, url = await request.aread(), request.url
        reply = await self._endpoint.request(
            request.method, body, headers, url.path, dict(url.params)
        )
        return httpx2.Response(200, content=reply)


class _Context:
    """One episode. A task that asks for more input is continued, and any other is left."""

    def __init__(self, wire: A2aWire) -> None:
        self._wire = wire
        self._dialogue = Dialogue()
        self._context_id = self._task_id = self._opening = ""
        self._artifacts: dict[tuple[str, str], Sequence[Part]] = {}

    async def ask(self, turn: Json) -> Move:
        request = SendMessageRequest(message=self._message(turn))
        request.configuration.history_length = _HISTORY
        client = await self._wire.client()
        try:
            (reply,) = [r async for r in client.send_message(request)]
            if reply.HasField("message"):
                self._context_id, self._task_id = reply.message.context_id or self._context_id, ""
                return self._move(reply.message.parts, reply.message)
            task = reply.task
            while task.status.state in _BUSY:
                await asyncio.sleep(_POLL_SECONDS)
                task = await client.get_task(GetTaskRequest(id=task.id, history_length=_HISTORY))
        except A2AError as error:
            detail = f"The agent answered with an A2A error ({type(error).__name__})."
            raise PlayerFailed("crash", detail) from None
        return self._move(list(self._new_parts(task)), task.status.message)

    def _message(self, turn: Json) -> Message:
        """The agent names the context. If it does not, ours is new to it, and needs the opening."""
        text = self._dialogue.write(turn)
        if not self._opening:
            self._opening = text
        elif not self._context_id:
            self._context_id, text = turn["episode"], f"{self._opening}\n\n{text}"
        message = new_text_message(
            text, context_id=self._context_id, task_id=self._task_id, role=Role.ROLE_USER
        )
        message.metadata["duetbench"] = json.dumps(turn)  # As text: A2A turns integers into floats.
        return message

    def _move(self, parts: Sequence[Part], message: Message) -> Move:
        fields = self._dialogue.read(_whole(get_data_parts(parts)), get_text_parts(parts))
        if fields.get("usage") is None and "usage" in message.metadata:
            (fields["usage"],) = _whole(
                get_data_parts([Part(data=message.metadata.fields["usage"])])
            )
        return read_move(fields)

    def _new_parts(self, task: Task) -> Iterator[Part]:
        state = task.status.state
        if state not in _ANSWERED:
            raise PlayerFailed("crash", f"The agent's task ended in {TaskState.Name(state)}.")
        self._context_id = task.context_id or self._context_id
        self._task_id = task.id if state == TaskState.TASK_STATE_INPUT_REQUIRED else ""
        for artifact in task.artifacts:
            key, parts = (task.id, artifact.artifact_id), list(artifact.parts)
            known = self._artifacts.get(key, [])
            yield from parts[len(known) :] if parts[: len(known)] == known else parts
            self._artifacts[key] = parts
        yield from task.status.message.parts


def _whole(value: Any) -> Any:
    """A2A carries 2 as 2.0."""
    if isinstance(value, dict):
        return {key: _whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
