"""What a spoken reply cost. Audio tokens have their own prices, several times those of text."""

from dataclasses import dataclass

from duetbench._core.usage import Usage
from duetbench._players.models.options import Price, Prices


class AudioPrices(Prices):
    """Dollars per million tokens."""

    audio_input: Price
    audio_output: Price
    audio_cached: Price | None = None


@dataclass(frozen=True, slots=True)
class AudioTokens:
    """A count of tokens, and how many are audio, which is None if the server does not say."""

    total: int
    audio: int | None

    @classmethod
    def of(cls, total: int | None, audio: int | None, text: int | None) -> "AudioTokens":
        total = int(total or 0)
        if audio is None and (text is not None or not total):
            audio = total - (text or 0)
        return cls(total, None if audio is None else int(audio))


def usage_of(
    heard: AudioTokens, cached: AudioTokens, said: AudioTokens, prices: AudioPrices | None
) -> Usage:
    """The usage of one reply. `heard` is the input, including `cached`, and `said` the output."""
    dollars = _dollars(heard, cached, said, prices) if prices else None
    return Usage(1, 1, heard.total, cached.total, said.total, dollars or 0.0, int(dollars is None))


UNCOUNTED = Usage(requests=1, replies=1, unpriced=1)
"""A reply that came without token counts."""


def listed_prices(price_list: str, model: str) -> AudioPrices | None:
    """From genai-prices, if it has a flat price for the model's audio."""
    import genai_prices

    try:
        found = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=price_list)
        listed = vars(found.model_price)
        return AudioPrices(**{ours: float(listed[its]) for ours, its in _LISTED if listed.get(its)})
    except (LookupError, TypeError, ValueError):
        return None


_LISTED = (
    ("input", "input_mtok"),
    ("output", "output_mtok"),
    ("cached", "cache_read_mtok"),
    ("audio_input", "input_audio_mtok"),
    ("audio_output", "output_audio_mtok"),
    ("audio_cached", "cache_audio_read_mtok"),
)


def _dollars(
    heard: AudioTokens, cached: AudioTokens, said: AudioTokens, prices: AudioPrices
) -> float | None:
    if heard.audio is None or cached.audio is None or said.audio is None:
        return None
    cached_text = cached.total - cached.audio
    bill = [
        (heard.total - heard.audio - cached_text, prices.input),
        (heard.audio - cached.audio, prices.audio_input),
        (cached_text, prices.input if prices.cached is None else prices.cached),
        (cached.audio, prices.audio_input if prices.audio_cached is None else prices.audio_cached),
        (said.total - said.audio, prices.output),
        (said.audio, prices.audio_output),
    ]
    if any(count < 0 for count, _ in bill):  # The counts contradict each other.
        return None
    return sum(count * price for count, price in bill) / 1e6
