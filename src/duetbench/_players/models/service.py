"""A model behind one of OpenAI's routes other than chat: embeddings, transcription or speech."""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from duetbench._core.errors import InputError
from duetbench._core.usage import Usage
from duetbench._players.models.chat import ContextOverflow, ModelError, Refused
from duetbench._players.models.diagnosis import diagnose
from duetbench._players.models.endpoint import find_endpoint, proxy_for, with_path
from duetbench._players.models.failures import Cause, Failure, failure_in_success
from duetbench._players.models.options import read_options
from duetbench._players.models.prices import has_price
from duetbench._system.secrets import public_settings

if TYPE_CHECKING:
    from duetbench._players.models.transport import Transport

T = TypeVar("T")


def as_settings(message: str, role: str) -> str:
    """Reword `--ROLE-url` and the like as `ROLE_url`: these roles are set by keys, not flags."""
    return re.sub(rf"--{role}(-url|-args)?", lambda flag: flag[0][2:].replace("-", "_"), message)


class Service:
    """Making one checks its settings and key as `connect` does, and sends nothing."""

    def __init__(
        self,
        spec: str,
        *,
        role: str,
        url: str | None,
        args: Mapping[str, Any],
        env: Mapping[str, str],
        request_timeout: float,
    ) -> None:
        self.options = options = read_options(args, f"{role}_args")
        try:
            self.endpoint = endpoint = find_endpoint(spec, role, url, options, env)
        except InputError as error:
            raise InputError(as_settings(str(error), role)) from None
        if endpoint.wire != "chat":
            raise InputError(
                f"{endpoint.provider} has no {role} model in OpenAI's format. "
                f"Name another provider, or a server with {role}_url."
            )
        self._role, self._timeout = role, options.timeout or request_timeout
        self._proxy = proxy_for(endpoint, env)
        self._transport: Transport | None = None

        where = {"provider": endpoint.provider, "model": endpoint.model, "url": endpoint.url}
        self.settings = public_settings(where | {"parameters": options.parameters})
        """What decides the model's behaviour, as JSON with no secret in it."""
        self.requests = 0
        """Attempts so far."""

    @property
    def priced(self) -> bool:
        return has_price(self.endpoint, self.options.prices)

    def fields(self, **ours: Any) -> dict[str, Any]:
        """A request's fields. The user's parameters replace ours, and None removes one."""
        fields = {"model": self.endpoint.model, **ours, **self.options.parameters}
        return {name: value for name, value in fields.items() if value is not None}

    async def post(self, route: str, body: Callable[[], Any], read: Callable[[bytes], T]) -> T:
        """Raises a `ModelError` once retries are spent: `Refused` if the input itself is refused.

        `body` makes a dictionary to send as JSON, or a form, which can be sent only once. `read`
        raises `ValueError`, `LookupError`, `TypeError` or `AttributeError` for a useless answer.
        """
        retries = 0
        while True:
            try:
                return await self._attempt(route, body(), read)
            except Failure as failure:
                again = failure.cause is Cause.PASSING and retries < self.options.retries
                if not again or (wait := failure.wait(retries)) is None:
                    raise self._error(failure, retries + 1) from None
            retries += 1
            await asyncio.sleep(wait)

    async def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.close()

    async def _attempt(self, route: str, body: Any, read: Callable[[bytes], T]) -> T:
        from duetbench._players.models.transport import Transport, decode

        self.requests += 1
        headers = self.endpoint.headers(self.options.headers)
        self._transport = self._transport or Transport(self.endpoint.url, headers, self._proxy)
        try:
            async with asyncio.timeout(self._timeout):
                raw = await self._transport.post(with_path(self.endpoint.url or "", route), body)
        except TimeoutError:
            raise Failure(None, f"no answer within {self._timeout:g} seconds") from None
        try:
            return read(raw)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            answer = decode(raw)
        if isinstance(answer, dict) and answer.get("error"):
            raise failure_in_success(answer)
        raise Failure(None, f"the answer is not what {route} should give: {answer}")

    def _error(self, failure: Failure, attempts: int) -> ModelError:
        error = diagnose(
            failure,
            self.endpoint,
            self._role,
            Usage(requests=attempts),
            suspects=self.options.parameters,
        )
        kind = Refused if isinstance(error, ContextOverflow) else type(error)
        return kind(as_settings(str(error), self._role))
