"""The codec, the filters and the line's effects, measured on the audio that comes out."""

import os
import sys
import warnings
from itertools import groupby

import numpy as np
import pytest

from duetbench._voice import noises
from duetbench._voice.agent import RATE, TICK_SAMPLES
from duetbench._voice.audio import (
    SILENCE,
    Resampler,
    band_passed,
    from_ulaw,
    read_wav,
    rms,
    to_pcm,
    to_ulaw,
    write_wav,
)
from duetbench._voice.line import PACKET, SPEECH_LEVEL, Line, Recordings
from duetbench._voice.settings import PRESETS, VoiceSettings, read_settings
from duetbench._voice.speech import Voice
from tests.support.outside import PROJECT
from tests.support.running import in_subprocess
from tests.voice.parts import Tones, tone

QUIET = np.zeros(0, np.float32)


def decibels(signal, against):
    return 20 * np.log10(rms(signal) / against + 1e-12)


def carried(line, seconds, voice=QUIET):
    return b"".join(line.carry(voice) for _ in range(seconds * 5))


def test_ulaw_has_the_standards_values():
    assert list(from_ulaw(bytes([0x00, 0x7F, 0x80, 0xFF, 0xEF]))) == [-32124, 0, 32124, 0, 132]
    codes = bytes(code for code in range(256) if code != 0x7F)  # That is the second zero.
    assert to_ulaw(from_ulaw(codes)) == codes
    assert to_ulaw(np.array([1e9, -1e9], np.float32)) == b"\x80\x00"


def test_ulaw_equals_the_standard_librarys_on_every_sample():
    with warnings.catch_warnings(action="ignore"):
        audioop = pytest.importorskip("audioop", reason="Python 3.13 has no audioop")
    samples = np.arange(-32768, 32768, dtype=np.float32)
    assert to_ulaw(samples) == audioop.lin2ulaw(to_pcm(samples), 2)


@pytest.mark.parametrize("rate", [16_000, 22_050, 24_000])
@pytest.mark.parametrize("down", [band_passed, lambda x, rate: Resampler(rate, RATE)(x)])
def test_a_6_khz_tone_does_not_alias(down, rate):
    assert decibels(down(tone(6000, 1000, rate), rate)[400:-400], 3000) < -70
    assert decibels(down(tone(1500, 1000, rate), rate)[400:-400], 3000) == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize(("hertz", "gain"), [(75, -24), (300, -3), (3200, 0), (3400, -6)])
def test_the_band_is_a_telephones(hertz, gain):
    passed = band_passed(tone(hertz, 1000, 16_000), 16_000)[400:-400]
    assert decibels(passed, 3000) == pytest.approx(gain, abs=0.3)


@pytest.mark.parametrize(("source", "target"), [(8000, 16_000), (24_000, 8000), (22_050, 8000)])
def test_a_stream_resampled_in_pieces_has_no_seams(source, target):
    signal, resample = tone(700, 1000, source), Resampler(source, target)
    pieces = np.concatenate([resample(piece) for piece in np.split(signal, [1, 1, 778, 5000])])
    assert len(pieces) == target
    assert pieces == pytest.approx(Resampler(source, target)(signal), abs=0.01)


async def test_every_sentence_has_the_level_that_noise_is_set_against():
    clip = await Voice(Tones(), "any", pace=1.1)("one two three four five")
    assert (rms(clip), len(clip)) == pytest.approx((SPEECH_LEVEL, RATE / 1.1), rel=0.01)


async def test_a_sentence_is_synthesised_once():
    tones = Tones()
    clips = [await Voice(tones, "any")(words) for words in ("one", "two", "one")]
    assert (tones.said, clips[0].tobytes()) == (["one", "two"], clips[2].tobytes())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("snr_db", [5, 15])
def test_measured_snr_matches_its_setting(snr_db, seed):
    voice = tone(1000, 200, level=SPEECH_LEVEL)
    heard = from_ulaw(carried(Line(VoiceSettings(snr_db=snr_db, snr_drift_db=0), seed), 20, voice))
    noise = heard - np.resize(voice, len(heard))
    assert -decibels(noise, SPEECH_LEVEL) == pytest.approx(snr_db, abs=0.2)


def test_a_users_recording_drifts_about_the_set_snr():
    own = Recordings({"hum": noises.levelled(tone(500, 1000))})
    heard = from_ulaw(carried(Line(VoiceSettings(snr_db=15), 0, own), 20))
    snrs = [-decibels(tick, SPEECH_LEVEL) for tick in heard.reshape(-1, TICK_SAMPLES)]
    assert (min(snrs), np.mean(snrs), max(snrs)) == pytest.approx((12, 15, 18), abs=0.1)
    assert np.abs(np.fft.rfft(heard[:RATE])).argmax() == 500


def test_bursts_come_at_the_set_rate_and_level():
    line = Line(VoiceSettings(bursts_per_minute=4), 1)
    heard = from_ulaw(carried(line, 1800))
    assert len(line.sounds) == pytest.approx(120, rel=0.25)
    snrs = [-decibels(heard[s.start_ms * 8 : s.end_ms * 8], SPEECH_LEVEL) for s in line.sounds[:-1]]
    assert (min(snrs), max(snrs)) == pytest.approx((-5, 10), abs=0.7)


@pytest.mark.slow
@pytest.mark.parametrize("loss", [0.02, 0.1])
def test_measured_loss_matches_its_setting_and_comes_in_bursts(loss):
    audio = carried(Line(VoiceSettings(packet_loss=loss), 3), 3600, tone(1000, 200))
    lost = [audio[at : at + PACKET] == SILENCE * PACKET for at in range(0, len(audio), PACKET)]
    dropouts = [20 * len(list(run)) for gone, run in groupby(lost) if gone]
    assert (np.mean(lost), np.mean(dropouts)) == pytest.approx((loss, 100), rel=0.1)


def test_muffling_takes_the_treble_out_of_half_a_second():
    line, sentence = Line(VoiceSettings(muffling=0.2), 0), tone(2500, 2000)
    results = [line.muffled(sentence) for _ in range(300)]
    muffled = [result for result in results if result is not sentence]
    assert len(muffled) == pytest.approx(60, rel=0.25)
    dull = sum(rms(part) < 1500 for part in muffled[0].reshape(-1, 80))
    assert 10 * dull == pytest.approx(400, abs=50)  # The rest of the half second fades.


def test_the_control_line_is_only_the_codec():
    voice = tone(1000, 200)
    assert carried(Line(read_settings("control", {}), 0), 2, voice) == to_ulaw(voice) * 10


def test_ablations_add_up_to_regular():
    audio, accents, behavior = (PRESETS[f"control_{n}"] for n in ("audio", "accents", "behavior"))
    assert (len(PRESETS), PRESETS["control"]) == (8, {})
    assert len(audio) + len(accents) + len(behavior) == len(PRESETS["regular"])
    assert audio | accents | behavior == PRESETS["regular"]
    assert audio | behavior == PRESETS["control_audio_behavior"]


@pytest.mark.slow
def test_one_seed_gives_the_same_audio_in_two_processes(monkeypatch):
    script = """if True:
        import asyncio, hashlib
        from duetbench._voice.settings import PRESETS
        from tests.voice.parts import Says, Timetable, hold, words
        busy = PRESETS["regular"] | {"bursts_per_minute": 9, "distractions_per_minute": 9}
        for seed in 7, 8:
            agent = Timetable({3000: "Is it on? " + words(60)})
            call = asyncio.run(hold(agent, Says(*[words(9)] * 6), seed=seed, **busy))
            print(hashlib.sha256(call.wav + repr(call.events).encode()).hexdigest())
    """
    monkeypatch.setenv("PYTHONPATH", str(PROJECT), prepend=os.pathsep)
    printed = []
    for salt in "12":
        monkeypatch.setenv("PYTHONHASHSEED", salt)
        monkeypatch.setenv("DUETBENCH_CACHE", salt)
        printed.append(in_subprocess("-c", script, command=[sys.executable]).out.split())
    assert printed[0] == printed[1]
    assert len(set(printed[0])) == 2


@pytest.mark.parametrize("data", [b"", b"RIFFxxxxWAVE", write_wav(4000, tone(500, 200))])
def test_what_is_no_usable_wav_file_is_refused(data):
    with pytest.raises(ValueError, match="it is not"):
        read_wav(data)
