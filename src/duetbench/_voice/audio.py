"""G.711, resampling, filters and WAV files. Samples are floats on the 16-bit scale."""

import io
import math
import wave
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from duetbench._voice.agent import RATE

Samples = NDArray[np.float32]

SILENCE = b"\xff"
"""One sample of silence, in µ-law."""
TELEPHONE_BAND = (300, 3400)
_BIAS = 0x84
_EDGE_HZ = 200


def from_ulaw(data: bytes) -> Samples:
    return _levels()[np.frombuffer(data, np.uint8)]


def to_ulaw(samples: Samples) -> bytes:
    return bytes(_codes()[_whole(samples).view("<u2")])


def from_pcm(data: bytes) -> Samples:
    """From 16-bit little-endian PCM."""
    return np.frombuffer(data, "<i2", len(data) // 2).astype(np.float32)


def to_pcm(samples: Samples) -> bytes:
    return _whole(samples).tobytes()


def rms(samples: Samples) -> float:
    return math.sqrt(np.mean(np.square(samples, dtype=np.float64))) if len(samples) else 0.0


class Resampler:
    """Changes the rate of a stream, piece by piece, with no seam and a delay of 2 ms."""

    def __init__(self, source: int, target: int) -> None:
        common = math.gcd(source, target)
        self._up, self._down = target // common, source // common
        width = 32 * math.ceil(source / min(source, target))
        time = np.arange(width * self._up) - (width * self._up - 1) / 2
        kernel = np.sinc(0.9 * time / max(self._up, self._down)) * np.kaiser(len(time), 7)
        kernel *= self._up / kernel.sum()
        self._phases = kernel.reshape(width, self._up).T[:, ::-1].astype(np.float32)
        self._history: Samples = np.zeros(width - 1, np.float32)
        self._next = 0

    def __call__(self, samples: Samples) -> Samples:
        if not len(samples):
            return samples
        signal = np.concatenate([self._history, samples], dtype=np.float32)
        places = np.arange(self._next, len(samples) * self._up, self._down)
        windows = sliding_window_view(signal, self._phases.shape[1])[places // self._up]
        self._history = signal[len(samples) :]
        self._next += len(places) * self._down - len(samples) * self._up
        resampled: Samples = np.einsum("ij,ij->i", windows, self._phases[places % self._up])
        return resampled


def band_passed(samples: Samples, rate: int, band: tuple[int, int] = TELEPHONE_BAND) -> Samples:
    """A whole clip at the line's rate. It is filtered first, so nothing above the band aliases."""
    # Pad to whole seconds, which fit both rates. The extra tenth keeps the FFT from wrapping.
    seconds = math.ceil(len(samples) / rate + 0.1)
    spectrum = np.fft.rfft(samples, seconds * rate)[: seconds * RATE // 2 + 1]
    hertz = np.arange(len(spectrum), dtype=np.float32) / seconds
    # The low edge is gentle, like a handset's. A steep one leaves a deep voice with no pitch.
    low_edge = hertz**2 / np.hypot(hertz**2, band[0] ** 2)
    high_edge = np.sin(np.clip((band[1] - hertz) / _EDGE_HZ + 0.5, 0, 1) * (np.pi / 2)) ** 2
    spectrum *= low_edge * high_edge * (RATE / rate)
    return np.fft.irfft(spectrum, seconds * RATE)[: len(samples) * RATE // rate].astype(np.float32)


def read_wav(data: bytes) -> tuple[Samples, int]:
    """A 16-bit PCM file as one channel, and its rate. Anything else raises `ValueError`."""
    try:
        with wave.open(io.BytesIO(data)) as file:
            channels, width, rate = file.getparams()[:3]
            frames = file.readframes(len(data))  # A streamed file does not know its length.
    except (wave.Error, EOFError, RuntimeError) as error:
        raise ValueError("it is not a PCM WAV file") from error
    if width != 2 or not RATE <= rate <= 192_000:
        raise ValueError("it is not 16-bit audio at 8 to 192 kHz")
    samples = from_pcm(frames[: len(frames) - len(frames) % (2 * channels)])
    return samples.reshape(-1, channels).mean(axis=1), rate


def write_wav(rate: int, *channels: Samples) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((len(channels), 2, rate, 0, "NONE", ""))
        file.writeframes(to_pcm(np.stack(channels, axis=1)))
    return content.getvalue()


def _whole(samples: Samples) -> NDArray[np.int16]:
    return np.rint(samples).clip(-32768, 32767).astype("<i2")


@cache
def _levels() -> Samples:
    code = ~np.arange(256) & 0xFF
    size = ((((code & 0x0F) << 3) + _BIAS) << ((code >> 4) & 7)) - _BIAS
    return np.array(np.where(code & 0x80, -size, size), np.float32)


@cache
def _codes() -> NDArray[np.uint8]:
    """The µ-law code of every 16-bit sample. G.711 reads the upper 14 bits."""
    sample = np.arange(65536).astype(np.uint16).view(np.int16).astype(np.int32) >> 2
    size = np.minimum(np.abs(sample) + (_BIAS >> 2), 0x1FFF)
    segment = np.frexp(size)[1] - 6
    code = (segment << 4) | ((size >> (segment + 1)) & 0x0F)
    codes: NDArray[np.uint8] = (code ^ np.where(sample < 0, 0x7F, 0xFF)).astype(np.uint8)
    return codes
