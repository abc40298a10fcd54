"""Hosted voice agents: OpenAI Realtime, servers like it, and Gemini Live.

A `Session` speaks one vendor's protocol, and does no I/O. `driver.py` carries its messages over a
WebSocket (`link.py`) and reconnects. `target.py` works out the address and the key.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

from duetbench._voice.agent import Dial
from duetbench._voice.realtime.driver import dial
from duetbench._voice.realtime.target import find_target


def connect(
    spec: str, url: str | None, args: Mapping[str, Any], env: Mapping[str, str]
) -> tuple[Dial, dict[str, Any], bool]:
    """How to open the agent, what `run.json` records of it, and whether it has a price.

    Nothing is sent yet, and the record holds no secret. A bad setting or a missing key raises
    `InputError`.
    """
    target = find_target(spec, url, args, env)
    return partial(dial, target), target.description, target.prices is not None
