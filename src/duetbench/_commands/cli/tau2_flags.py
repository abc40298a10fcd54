"""tau2-bench's flags, as ours."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from duetbench._core.errors import InputError

_SPELLINGS = {
    "--agent-llm": "--agent",
    "--user-llm": "--customer",
    "--agent-llm-args": "--agent-args",
    "--user-llm-args": "--customer-args",
    "--num-trials": "--trials",
    "--task-split-name": "--split",
    "--max-concurrency": "--concurrency",
    "--save-to": "--out",
    "--retrieval-config": "--retrieval",
    "-d": "--domain",
}
_NOT_THE_SAME = {
    "--user": "Name the customer's model with --customer.",
    "--task-set-name": "Name the domain, and give --suite official.",
    "--retrieval-config-kwargs": "Its settings are --retrieval-args.",
    "--max-retries": """Retries are set for each model, as in --agent-args '{"retries": 3}'.""",
    "--auto-resume": "The same --out always resumes.",
    "--auto-review": "Run `duet grade RUN --reviewer MODEL` afterwards.",
    "--audio-native": "A phone line is --voice.",
}


def respelt(tokens: Sequence[str]) -> Iterator[str]:
    for previous, token in zip(["", *tokens], tokens, strict=False):
        flag, equals, value = token.partition("=")
        if flag in _NOT_THE_SAME:  # The nearest of our flags would be a wrong guess.
            raise InputError(f"{flag} is tau2-bench's. {_NOT_THE_SAME[flag]}")
        if _takes_model_arguments(previous):
            yield _without_defaults(token)
        else:
            value = _without_defaults(value) if _takes_model_arguments(flag) else value
            yield _SPELLINGS.get(flag, flag) + equals + value


def _takes_model_arguments(flag: str) -> bool:
    return flag in ("--agent-llm-args", "--user-llm-args")


def _without_defaults(arguments: str) -> str:
    """In tau2-bench these replace the default temperature, and ours only add to it."""
    with suppress(ValueError, TypeError, RecursionError):  # What is wrong is said later.
        return json.dumps({"temperature": None, **json.loads(arguments)})
    return arguments
