"""What a remote agent says that it has spent, in our spelling, OpenAI's or Anthropic's."""

from typing import Annotated, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from duetbench._core.usage import Usage

_MOST = 10**12  # So that totals stay finite, and exact in JSON.
_Count = Annotated[int, Field(ge=0, le=_MOST)]


class _Details(BaseModel):
    model_config = ConfigDict(strict=True)

    cached_tokens: _Count | None = None


class ReportedUsage(BaseModel):
    """Other keys are ignored, so that a provider's object can be passed on as it is."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    cost: float | None = Field(None, ge=0, le=_MOST)
    requests: _Count | None = None
    input_tokens: _Count | None = None
    prompt_tokens: _Count | None = None
    output_tokens: _Count | None = None
    completion_tokens: _Count | None = None
    cached_tokens: _Count | None = None
    cache_read_input_tokens: _Count | None = None
    cache_creation_input_tokens: _Count | None = None
    details: _Details | None = Field(
        None, validation_alias=AliasChoices("prompt_tokens_details", "input_tokens_details")
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        usage = self.usage
        if usage.cached_tokens > usage.input_tokens:
            raise ValueError("The input tokens include the cached ones, so they cannot be fewer")
        return self

    @property
    def usage(self) -> Usage:
        read, written = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        requests = 1 if self.requests is None else self.requests
        return Usage(
            requests=requests,
            replies=requests,
            # Anthropic counts its cache apart from input_tokens. prompt_tokens includes it.
            input_tokens=self.prompt_tokens or (self.input_tokens or 0) + read + written,
            cached_tokens=self.cached_tokens or (self.details or _Details()).cached_tokens or read,
            output_tokens=self.output_tokens or self.completion_tokens or 0,
            dollars=self.cost or 0.0,
            unpriced=max(requests, 1) if self.cost is None else 0,
        )
