"""What `duet serve` answers."""

from aiohttp import web

from duetbench._players.blame import PlayerFailed
from duetbench._runs.serve.chat import Chat
from duetbench._runs.serve.episodes import Episodes, ServedEpisode
from duetbench._runs.serve.protocol import (
    Json,
    Unreadable,
    briefing,
    check_version,
    heading,
    history,
    news,
    read_move,
    read_object,
)
from duetbench._runs.serve.site import EPISODE, body_of


def routes(episodes: Episodes) -> list[web.RouteDef]:
    site = episodes.site

    def urls(served: ServedEpisode) -> Json:
        tools, chat = (f"{served.url}/{p}" if site.has_mcp else None for p in ("mcp", "chat/mcp"))
        return {"url": served.url, "mcp_url": tools, "mcp_chat_url": chat}

    async def start(request: web.Request) -> web.Response:
        fields = read_object(await body_of(request) or "{}")
        check_version(fields)
        task_id = fields.get("task_id")
        if fields.keys() - {"protocol", "task_id"} or not isinstance(task_id, str | None):
            raise Unreadable('It takes only "protocol" and "task_id", which is a string.')
        served = episodes.start(task_id)
        view = await served.relay.opening()
        return await _answer(served, urls(served) | briefing(view) | news(view.events), 201)

    async def read(request: web.Request) -> web.Response:
        served = site.find(request)
        view = await served.relay.opening()
        state = {"events": history(view.events), "your_turn": served.relay.its_turn}
        return await _answer(served, urls(served) | briefing(view) | state)

    async def move(request: web.Request) -> web.Response:
        served = site.find(request)
        events = await served.relay.play(read_move(read_object(await body_of(request))))
        return await _answer(served, news(events))

    async def give_up(request: web.Request) -> web.Response:
        served = site.find(request)
        await served.relay.play(PlayerFailed("interrupted", "The agent gave the episode up."))
        return await _answer(served, {})

    async def chat(request: web.Request) -> web.Response:
        return await site.mcp(request, Chat(site.find(request).relay))

    return [
        web.post("/episodes", start),
        web.get(EPISODE, read),
        web.post(EPISODE, move),
        web.delete(EPISODE, give_up),
        web.post(f"{EPISODE}/chat/mcp", chat),
    ]


async def _answer(served: ServedEpisode, fields: Json, status: int = 200) -> web.Response:
    """Once an episode is over, an answer waits until its grade is on disk."""
    fields = heading(served.id) | fields
    if not served.relay.over:
        return web.json_response(fields | {"over": False}, status=status)
    await served.settled.wait()
    return web.json_response(fields | {"over": True, "grade": served.grade}, status=status)
