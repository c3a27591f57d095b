"""A clip as a WAV of 32-bit floats with a bare header. Whole numbers would clip what peaks above full scale."""

import io
import re
import struct
from typing import NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray

from ... import limits
from ...reading.folders import BadFile
from .copy import Copy
from .streams import ends_within_a_page, mp3_samples

DAMAGED = "is damaged or cut off. Save or copy it again."
SILENT = -70.0
"""In LUFS. The standard measures nothing below it."""
QUIET = 0.01
"""Of a clip's peak, so 40 dB below it. What is quieter counts as silence."""
MEASURED_SECONDS = 60
MP3_SLACK = 4 * 1152
WINDOW = 512
HEADROOM = 0.99
_SHORTER = re.compile(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_STREAMED = 0x7F000000
"""A writer that cannot go back to the header claims a length from here up."""


class Clip(NamedTuple):
    samples: NDArray[np.float32]
    """A column for each channel."""
    rate: int


class _File(io.BytesIO):
    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """A damaged header can point before the start, and an error here would be printed, not raised."""
        return super().seek(max(0, offset) if whence == io.SEEK_SET else offset, whence)


def decoded(data: bytes) -> Clip:
    try:
        with soundfile.SoundFile(_File(data)) as file:
            _check(file)
            samples = file.read(file.frames, dtype="float32", always_2d=True)
            _check_whole(file, data, len(samples))
    except soundfile.SoundFileError:
        raise BadFile(DAMAGED) from None
    if not len(samples):
        raise BadFile("holds no sound. Save or copy it again.")
    if not _peak(samples) < 1000:
        raise BadFile(
            "has samples that are no numbers, or far beyond full scale. Save them between -1 and 1."
        )
    return Clip(samples, file.samplerate)


def _check(file: soundfile.SoundFile) -> None:
    """From its header, before any sample is unpacked."""
    rates = limits.SAMPLE_RATES
    if file.channels > 2:
        raise BadFile(f"has {file.channels} channels. Mix it down to mono or stereo.")
    if file.samplerate not in rates:
        raise BadFile(
            f"has {file.samplerate:,} samples a second. Resample it to {rates[0]:,} to {rates[-1]:,}."
        )
    # libsndfile reads what is left of a file that was cut off, and says so only in its log.
    if any(int(held) + 8 < int(claimed) < _STREAMED for claimed, held in _SHORTER.findall(file.extra_info)):
        raise BadFile(DAMAGED)
    if file.frames >= 2**62:
        raise BadFile("does not say how long it is, so it may be cut off. Save it again.")
    longest = min(limits.MAX_SECONDS, limits.MAX_SAMPLES // (file.samplerate * file.channels))
    if file.frames > longest * file.samplerate:
        raise BadFile(f"is longer than the limit, which at its sample rate is {longest} seconds. Shorten it.")


def _check_whole(file: soundfile.SoundFile, data: bytes, read: int) -> None:
    if file.subtype == "MPEG_LAYER_III" and file.format == "MP3":
        # An encoder's own frame and padding are not played, and a file without a header has its length guessed.
        if max(file.frames, mp3_samples(data, file.samplerate)) - read > max(MP3_SLACK, read // 100):
            raise BadFile(
                "is an MP3 that is cut off, or does not say rightly how long it is. "
                "Convert it to WAV, such as with `ffmpeg -i clip.mp3 clip.wav`."
            )
    elif file.format == "OGG" and data.count(b"OggS\0\x02") > 1:
        raise BadFile("holds several streams, of which only the first would be read. Convert it to WAV.")
    elif read < file.frames or (file.format == "OGG" and ends_within_a_page(data)):
        raise BadFile(DAMAGED)


def _peak(samples: NDArray[np.float32]) -> float:
    return float(np.maximum(samples.max(), -samples.min()))


def audible(clip: Clip) -> slice:
    """From its first sound to its last. All of a silent clip."""
    floor = _peak(clip.samples) * QUIET
    heard = np.asarray(((clip.samples > floor) | (clip.samples < -floor)).any(axis=1))
    return slice(int(heard.argmax()), len(heard) - int(heard[::-1].argmax()))


def _opening(clip: Clip) -> NDArray[np.float32]:
    """What is measured: its first minute of sound, repeated if it is shorter than the meters take."""
    samples = clip.samples[audible(clip)][: MEASURED_SECONDS * clip.rate]
    return np.tile(samples, (1 + clip.rate // 2 // len(samples), 1))


def loudness(clip: Clip) -> float:
    """In LUFS. The meter reads the same sound 3 dB louder on two channels, though a browser plays both alike."""
    import pyloudnorm  # It loads scipy.

    with np.errstate(divide="ignore"):
        measured = float(pyloudnorm.Meter(clip.rate).integrated_loudness(_opening(clip)))
    return max(SILENT, measured - 10 * float(np.log10(clip.samples.shape[1])))


def bandwidth(clip: Clip) -> float:
    """The highest frequency within 60 dB of the strongest. Sound that was resampled upwards stays dull."""
    first = _opening(clip)[:, 0]
    frames = first[: len(first) // WINDOW * WINDOW].reshape(-1, WINDOW)
    power = (np.abs(np.fft.rfft(frames * np.hanning(WINDOW).astype(np.float32))) ** 2).mean(axis=0)
    return float(np.flatnonzero(power > power.max() / 10**6).max(initial=0)) * clip.rate / WINDOW


def stored(data: bytes) -> Clip:
    """From what `written` gave."""
    channels, rate = struct.unpack_from("<HI", data, 22)
    return Clip(np.frombuffer(data, "<f4", offset=44).reshape(-1, channels), rate)


def in_mono(clip: Clip) -> Clip:
    return Clip(clip.samples.mean(axis=1, keepdims=True), clip.rate)


def resampled(clip: Clip, rate: int) -> Clip:
    from scipy.signal import resample_poly

    return Clip(resample_poly(clip.samples, rate, clip.rate, window=("kaiser", 9)), rate)


def lasting(clip: Clip, seconds: float) -> Clip:
    frames = round(seconds * clip.rate)
    samples = clip.samples[:frames]
    return Clip(np.pad(samples, ((0, frames - len(samples)), (0, 0))), clip.rate)


def as_loud_as(clip: Clip, target: float) -> Clip:
    if (measured := loudness(clip)) == SILENT:
        return clip
    gain = min(10 ** ((target - measured) / 20), HEADROOM / _peak(clip.samples))
    return Clip(clip.samples * np.float32(gain), clip.rate)


def written(clip: Clip) -> Copy:
    """libsndfile's own header would hold the time of writing."""
    (frames, channels), rate, heard = clip.samples.shape, clip.rate, audible(clip)
    facts = {
        "seconds": frames / rate,
        "sample_rate": rate,
        "channels": channels,
        "peak": _peak(clip.samples),
        "leading_silence": heard.start / rate,
        "trailing_silence": (frames - heard.stop) / rate,
        "bandwidth": bandwidth(clip),
        "loudness": round(loudness(clip), 2),
    }
    body = np.ascontiguousarray(clip.samples, "<f4")
    layout = struct.pack("<HHIIHH", 3, channels, rate, 4 * channels * rate, 4 * channels, 32)
    header = struct.pack(
        "<4sI8sI16s4sI", b"RIFF", 36 + body.nbytes, b"WAVEfmt ", 16, layout, b"data", body.nbytes
    )
    return Copy("audio", header + body.data, facts)
