"""Whose trouble a failed request is, and what the user can do about it.

The kind of error decides what happens next. `Misconfigured` stops the run, `Outage` and `Refused`
leave one episode ungraded, and only `ContextOverflow` is held against the player.
"""

from collections.abc import Iterable
from typing import NamedTuple

from duetbench._core.usage import Usage
from duetbench._players.models.chat import (
    ContextOverflow,
    KeyRefused,
    Misconfigured,
    ModelError,
    Outage,
    Refused,
)
from duetbench._players.models.endpoint import Endpoint
from duetbench._players.models.failures import Cause, Failure
from duetbench._system.secrets import public_url, quoted

PARSER_ADVICE = (
    "Start the server with a tool parser for this model (vLLM: --enable-auto-tool-choice "
    "--tool-call-parser NAME; SGLang: --tool-call-parser NAME; llama.cpp: --jinja)."
)
CONTEXT_ADVICE = (
    "Start the server with a longer context (Ollama: OLLAMA_CONTEXT_LENGTH=32768; "
    "llama.cpp: --ctx-size; vLLM: --max-model-len)."
)
CERTIFICATE_ADVICE = (
    "Check that the address should be https. If your own authority signed the certificate, "
    "add it to the system's, or name its file in SSL_CERT_FILE."
)


class Diagnosis(NamedTuple):
    kind: type[ModelError]
    what: str
    """What happened, in words that follow the model's name."""
    fix: str = ""

    def error(self, name: str, servers_words: str, usage: Usage) -> ModelError:
        return self.kind(f"{name} {self.what} ({servers_words}). {self.fix}".rstrip(), usage)


def diagnose(
    failure: Failure,
    endpoint: Endpoint,
    role: str,
    usage: Usage,
    *,
    suspects: Iterable[str],
    inevitable: bool = False,
) -> ModelError:
    """The error to raise. `suspects` are the parameters that could be at fault.

    `inevitable` says that the request held nothing of the player's own, so that every episode
    would meet the same overflow or refusal.
    """
    if blamed := failure.blames(suspects):
        fix = f"Change or remove it in --{role}-args."
        found = Diagnosis(Misconfigured, f"rejected {blamed[0]}", fix)
    else:
        found = by_cause(failure, endpoint, role, usage.requests, inevitable)
    words = quoted(failure.message)
    said = f"HTTP {failure.status}: {words}" if failure.status and failure.sent else words
    return found.error(name_of(endpoint, role), said, usage)


def by_cause(
    failure: Failure, endpoint: Endpoint, role: str, attempts: int, inevitable: bool = False
) -> Diagnosis:
    cause, flag = failure.cause, f"--{role}-args"
    kind: type[ModelError] = Misconfigured
    if cause is Cause.KEY:
        kind, what = KeyRefused, "refused the credentials"
        verb = "Check" if endpoint.key or endpoint.provider in ("bedrock", "vertex") else "Set"
        fix = f"{verb} {endpoint.key_source}."
    elif cause is Cause.QUOTA:
        what, fix = "is out of quota or credit", "Raise the account's limit, then resume the run."
    elif cause is Cause.CERTIFICATE:
        what, fix = "has no connection that we can trust", CERTIFICATE_ADVICE
    elif cause is Cause.NO_TOOLS:
        what, fix = "does not take tools", PARSER_ADVICE
    elif cause is Cause.NOT_FOUND:
        address = " and the URL, which usually ends in /v1" if endpoint.self_hosted else ""
        what, fix = "was not found", f"Check the name in --{role}{address}."
    elif not failure.sent:
        what, fix = "cannot be used as it is set up", f"Check {flag}."
    elif cause is Cause.OVERFLOW and inevitable:
        what = "has no room for even its first request"
        fix = CONTEXT_ADVICE if endpoint.self_hosted else "Choose a model with a longer context."
        if failure.lacks_room_for_reply:
            fix = f"Lower or remove max_tokens in {flag}."
    elif cause is Cause.OVERFLOW:
        kind, what, fix = ContextOverflow, "has no room for this conversation", ""
    elif cause in (Cause.FILTERED, Cause.REFUSED) and inevitable:
        what = "refuses every request, even a trial one"
        fix = f"Mend that with the provider or in {flag}, or choose another --{role}."
    elif cause is Cause.TOO_LONG:
        kind, what, fix = Outage, "sent more than any reply can hold", "Check the server."
    elif cause is Cause.FILTERED:
        kind, what, fix = Refused, "was stopped by a content filter", ""
    elif cause is Cause.REFUSED:
        kind, what, fix = Refused, "refused this conversation", ""
    else:
        return no_reply(attempts, _outage_advice(failure))
    return Diagnosis(kind, what, fix)


def no_reply(attempts: int, fix: str = "") -> Diagnosis:
    tries = f"{attempts} attempt{'' if attempts == 1 else 's'}"
    return Diagnosis(Outage, f"gave no reply in {tries}", fix)


def name_of(endpoint: Endpoint, role: str) -> str:
    address = f" at {public_url(endpoint.url)}" if endpoint.url else ""
    return f"The {role} model {endpoint.model}{address}"


def _outage_advice(failure: Failure) -> str:
    if failure.cause is Cause.TIMEOUT:
        return "If it needs longer, raise --request-timeout."
    return f"It asks for a wait of {failure.retry_after:.0f} s." if failure.retry_after else ""
