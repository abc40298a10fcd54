"""A view as Chat Completions JSON, which is what trainers and chat templates read."""

from dataclasses import replace
from typing import Any

from pydantic_core import from_json, to_json

from duetbench._core.episode.events import Message
from duetbench._core.episode.view import View
from duetbench._players import model
from duetbench._players.models.chat_json import Json, write_message, write_tool


def chat_messages(view: View, *, reasoning: bool = True) -> list[Json]:
    """The view as Chat Completions messages, in which its owner is the assistant.

    `reasoning` keeps the owner's own earlier reasoning. The caller may change the list.
    """
    chat = model.chat_messages(view)
    return [
        write_message(replace(m, native=_copy(m.native) if reasoning else None) if m.native else m)
        for m in chat
    ]


def chat_tools(view: View) -> list[Json]:
    """The view's tools in the Chat Completions format. The caller may change the list."""
    return list(_copy([*map(write_tool, view.tools)]))


def chat_example(view: View, *, reasoning: bool = True) -> Json | None:
    """The conversation up to its owner's last move, or None if it never made one."""
    greeted = view.side == "agent" and view.mode != "no-user"
    moves = [i for i, e in enumerate(view.events) if isinstance(e, Message) and e.side == view.side]
    if len(moves) <= greeted:
        return None
    shown = chat_messages(replace(view, events=view.events[: moves[-1] + 1]), reasoning=reasoning)
    return {"messages": shown, **({"tools": chat_tools(view)} if view.tools else {})}


def _copy(value: Any) -> Any:
    return from_json(to_json(value, fallback=dict))
