"""From settings to a phone, and to what `run.json` records of it. No model is loaded yet."""

import hashlib
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from duetbench._core.errors import InputError
from duetbench._players.models.files import LOCAL
from duetbench._players.models.service import Service
from duetbench._voice.audio import Samples, band_passed, read_wav, rms
from duetbench._voice.hosted import HostedSpeech
from duetbench._voice.line import Recordings
from duetbench._voice.noises import levelled
from duetbench._voice.phone import Phone
from duetbench._voice.piper import Piper, check_voice
from duetbench._voice.settings import VoiceSettings
from duetbench._voice.speech import Recogniser, Synthesiser
from duetbench._voice.whisper import Silero, Whisper, check_model

_NOT_RECORDED = {
    *("recognition_url", "recognition_args", "synthesis_url", "synthesis_args"),
    "recognition_threads",
}
"""Settings left out of `run.json`: they can hold a secret, or have no bearing on a score."""


def assemble(
    settings: VoiceSettings, cascade: bool, env: Mapping[str, str], timeout: float
) -> tuple[Phone, dict[str, Any]]:
    unused = settings.unused(cascade)
    record = settings.model_dump(mode="json", exclude=unused | _NOT_RECORDED, exclude_none=True)

    def hosted(role: str) -> HostedSpeech:
        spec, url, args = (getattr(settings, role + part) for part in ("", "_url", "_args"))
        try:
            service = Service(spec, role=role, url=url, args=args, env=env, request_timeout=timeout)
        except InputError as error:
            raise InputError(f"--voice-args: {error}") from None
        record[f"{role}_settings"] = service.settings
        return HostedSpeech(service)

    synthesiser: Synthesiser
    if settings.synthesises_locally:
        _require("piper", "huggingface_hub")
        for voice in (*settings.customer_voices, settings.agent_voice):
            check_voice(voice)
        synthesiser = Piper()
    else:
        synthesiser = hosted("synthesis")
    recogniser: Recogniser
    if settings.recognises_locally:
        model = settings.recognition.removeprefix(LOCAL)
        if "recognition" not in unused:
            _require("faster_whisper", "safetensors", "huggingface_hub")
            check_model(model)
        recogniser = Whisper(model, settings.recognition_threads)
    else:
        recogniser = hosted("recognition")
    if cascade:
        _require("faster_whisper")  # Silero comes with it.

    folders = {name: getattr(settings, name) for name in ("background_folder", "burst_folder")}
    noises = {
        name: _recordings(Path(path).expanduser()) if path else {} for name, path in folders.items()
    }
    record |= {name: _digest(clips) for name, clips in noises.items() if clips}
    return Phone(settings, synthesiser, recogniser, Silero, Recordings(*noises.values())), record


def _require(*modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError("--voice needs an extra: pip install 'duetbench[voice]'.")


def _recordings(folder: Path) -> dict[str, Samples]:
    # Hidden files are left out, such as the `._NAME.wav` that macOS puts beside each recording.
    files = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() == ".wav")
    if not files:
        raise InputError(f"--voice-args: {folder} is not a folder with .wav files in it.")
    clips = {}
    for file in files:
        try:
            clip = band_passed(*read_wav(file.read_bytes()))
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"Cannot use {file}: {reason}. Save it as 16-bit PCM.") from None
        if rms(clip) < 1:
            raise InputError(f"Cannot use {file}: it is silent in the telephone band.")
        clips[file.stem] = levelled(clip)
    return clips


def _digest(clips: Mapping[str, Samples]) -> str:
    """Identifies recordings by content, so that a run resumes even if their folder has moved."""
    content = hashlib.sha256()
    for clip in clips.values():
        content.update(clip.round(1).tobytes())
    return f"{len(clips)} recordings, {content.hexdigest()[:16]}"
