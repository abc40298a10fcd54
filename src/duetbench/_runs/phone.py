"""`--voice`: a match over a phone line. A text run imports nothing of `duetbench._voice`."""

from dataclasses import replace
from typing import Any

from duetbench._core.errors import InputError
from duetbench._runs.match import Match
from duetbench._runs.roles import arguments, is_voice_agent, require_voice_extra
from duetbench._runs.settings import RunOptions
from duetbench._system.environment import environment


def on_the_phone(match: Match, options: RunOptions) -> tuple[Match, dict[str, Any] | None]:
    """The match as --voice changes it, and what `run.json` records of that."""
    if options.voice is None:
        if options.voice_args:
            raise InputError("--voice-args is for a phone call. Name a preset with --voice.")
        return match, None
    if options.mode == "no-user":
        raise InputError("In no-user mode there is nobody to call. Leave out --voice or --mode.")
    require_voice_extra()
    from duetbench._voice.assembly import assemble
    from duetbench._voice.duplex import Duplex
    from duetbench._voice.settings import read_settings

    cascade = not is_voice_agent(options.agent)
    settings = read_settings(options.voice, arguments("voice", options) or {}, cascade=cascade)
    phone, record = assemble(settings, cascade, environment(), options.request_timeout)
    rule = Duplex(options.mode, max_steps=options.max_steps, max_errors=options.max_errors)
    return replace(match, rule=rule, medium=phone), {"name": options.voice, **record}
