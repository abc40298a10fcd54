"""The presets of `--voice`, and what `--voice-args` can change."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from duetbench._core.errors import InputError, explain, suggest
from duetbench._players.models.files import LOCAL

PIPER = f"{LOCAL}piper"

_Chance = Annotated[float, Field(ge=0, le=1)]
_PerMinute = Annotated[float, Field(ge=0, le=60)]
_Milliseconds = Annotated[int, Field(ge=0, le=60_000)]
_Name = Annotated[str, Field(min_length=1)]


class VoiceSettings(BaseModel):
    """The defaults are the `control` preset. docs/voice.md describes each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    snr_db: Annotated[float, Field(ge=-20, le=80)] | None = None
    snr_drift_db: Annotated[float, Field(ge=0, le=20)] = 3
    bursts_per_minute: _PerMinute = 0
    muffling: _Chance = 0
    packet_loss: Annotated[float, Field(ge=0, le=0.8)] = 0
    background_folder: _Name | None = None
    burst_folder: _Name | None = None

    customer_voices: Annotated[tuple[_Name, ...], Field(min_length=1)] = ("en_US-ljspeech-medium",)
    pace_spread: Annotated[float, Field(ge=0, le=0.3)] = 0
    repeat_slowing: Annotated[float, Field(ge=0, le=0.1)] = 0.05
    interruptions: _Chance = 0
    backchannels: _Chance = 0
    distractions_per_minute: _PerMinute = 0
    customer_listens: bool = False

    agent_voice: _Name = "en_US-john-medium"
    silence_ms: _Milliseconds = 800
    barge_in_ms: _Milliseconds = 600
    think_ms: _Milliseconds | Literal["measured"] = 400
    max_seconds: Annotated[int, Field(ge=1, le=7200)] = 1200

    recognition: _Name = f"{LOCAL}openai/whisper-base"
    recognition_url: _Name | None = Field(default=None, repr=False)
    recognition_args: dict[str, Any] = Field(default={}, repr=False)
    recognition_threads: Annotated[int, Field(ge=1, le=256)] = 1
    synthesis: _Name = PIPER
    synthesis_url: _Name | None = Field(default=None, repr=False)
    synthesis_args: dict[str, Any] = Field(default={}, repr=False)

    @property
    def recognises_locally(self) -> bool:
        return self.recognition.startswith(LOCAL) and not self.recognition_url

    @property
    def synthesises_locally(self) -> bool:
        return self.synthesis.startswith(LOCAL) and not self.synthesis_url

    def unused(self, cascade: bool) -> set[str]:
        """The settings that have no effect. A realtime agent needs no cascade."""
        groups = [
            (cascade, "agent_voice silence_ms barge_in_ms think_ms"),
            (
                cascade or self.customer_listens,
                "recognition recognition_url recognition_args recognition_threads",
            ),
        ]
        return {name for used, names in groups if not used for name in names.split()}


_GROUPS: dict[str, dict[str, Any]] = {
    "audio": {"snr_db": 15, "bursts_per_minute": 1, "muffling": 0.2, "packet_loss": 0.02},
    "accents": {
        "customer_voices": ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"),
        "pace_spread": 0.1,
    },
    "behavior": {"interruptions": 0.2, "backchannels": 0.2, "distractions_per_minute": 0.7},
}
PRESETS: dict[str, dict[str, Any]] = {
    "regular" if count == len(_GROUPS) else "_".join(["control", *groups]): {
        name: value for group in groups for name, value in _GROUPS[group].items()
    }
    for count in range(len(_GROUPS) + 1)
    for groups in combinations(_GROUPS, count)
}


def read_settings(preset: str, args: Mapping[str, Any], *, cascade: bool = True) -> VoiceSettings:
    if preset not in PRESETS:
        raise InputError(f"There is no voice preset {preset!r}. {suggest(preset, PRESETS)}")
    for name in args:
        if name not in VoiceSettings.model_fields:
            hint = suggest(str(name), VoiceSettings.model_fields)
            raise InputError(f"--voice-args has no setting {name!r}. {hint}")
    try:
        settings = VoiceSettings.model_validate({**PRESETS[preset], **args})
    except ValidationError as error:
        raise InputError(f"--voice-args: {explain(error)}") from None
    if problem := next(_conflicts(settings, args, cascade), None):
        raise InputError(f"--voice-args: {problem}")
    return settings


def _conflicts(settings: VoiceSettings, given: Mapping[str, Any], cascade: bool) -> Iterator[str]:
    """Settings that would be ignored, or that make no sense together."""
    for name in sorted(settings.unused(cascade) & given.keys()):
        yield f"a realtime agent hears and speaks by itself, so it has no {name}. Remove it."
    local = {"recognition": settings.recognises_locally, "synthesis": settings.synthesises_locally}
    for role, is_local in local.items():
        if given.get(f"{role}_url") and role not in given:
            yield f'add "{role}", the name of the model at {role}_url.'
        if is_local and given.get(f"{role}_args"):
            yield f"{role}_args are for a model on a server. Remove them."
        if "prices" in given.get(f"{role}_args", ()):
            yield f"the cost of speech is not counted. Remove prices from {role}_args."
    if "recognition_threads" in given and not settings.recognises_locally:
        yield "recognition_threads is for a local model. Remove it."
    on_the_hub = re.match(r"openai/whisper-(tiny|base|small|medium|large)", settings.recognition)
    if on_the_hub and not settings.recognition_url:
        yield f"OpenAI does not serve that model. To run it here: {LOCAL}{settings.recognition}."
    if settings.synthesises_locally and settings.synthesis != PIPER:
        yield f"the one local synthesis model is {PIPER}."
    voices = ("customer_voices", "agent_voice") if cascade else ("customer_voices",)
    for name in voices:
        if not settings.synthesises_locally and name not in given:
            yield f"the default voices are Piper's. Give {name} as well."
    if settings.background_folder and settings.snr_db is None:
        yield "this preset has no background noise. Give snr_db as well."
    if settings.burst_folder and not settings.bursts_per_minute:
        yield "this preset has no bursts. Give bursts_per_minute as well."
