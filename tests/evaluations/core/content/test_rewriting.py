"""The copy that raters get of an image or a clip, and the rules that level it."""

import io
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pyloudnorm
import pytest
import soundfile
from PIL import Image, ImageCms

from evaluations.core.content.media.rewriting import rewritten
from evaluations.core.content.media.rules import ImageRules, SoundRules
from evaluations.core.reading.folders import BadFile
from tests.tagged_media import MARKER, clip, picture

NOISE = Image.fromarray(np.random.default_rng(1).integers(0, 256, (12, 20, 3), np.uint8))
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def saved(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def seen(data):
    return Image.open(io.BytesIO(rewritten(data).data))


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def with_chunk(png, name, body):
    return png[:33] + chunk(name, body) + png[33:]


def chunk_names(png):
    at, names = 8, set()
    while at < len(png):
        size, name = struct.unpack_from(">I4s", png, at)
        at, names = at + size + 12, names | {name}
    return names


def tone(seconds=1.0, rate=16000, level=0.1, pitch=997):
    return level * np.sin(np.arange(round(seconds * rate)) * 2 * np.pi * pitch / rate)


def recorded(samples, rate=16000, format="WAV", subtype=None):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=format)
    return file.getvalue()


def heard(copy):
    return soundfile.read(io.BytesIO(copy.data), dtype="float32")


@pytest.mark.parametrize("format", ["png", "jpeg", "webp", "avif", "gif", "bmp", "tiff"])
def test_every_format_gives_a_png_of_the_same_pixels_and_nothing_else(format):
    original = picture(200, (30, 20), format)
    copy = rewritten(original)
    assert chunk_names(copy.data) == {b"IHDR", b"IDAT", b"IEND"} and MARKER.encode() not in copy.data
    assert seen(original).tobytes() == Image.open(io.BytesIO(original)).convert("RGB").tobytes()
    assert copy.facts == {"width": 30, "height": 20, "bytes": len(copy.data)}


def test_one_picture_gives_one_copy_however_it_was_saved():
    ways = [
        saved(NOISE, compress_level=9, dpi=(300, 300)),
        saved(NOISE, icc_profile=SRGB),
        saved(NOISE, icc_profile=b"no profile"),
        saved(NOISE.convert("RGBA")),
        saved(NOISE, "WEBP", lossless=True),
        with_chunk(saved(NOISE), b"gAMA", struct.pack(">I", 45455)),
        with_chunk(saved(NOISE), b"caBX", b"content credentials") + b"after the end",
        rewritten(saved(NOISE)).data,
    ]
    assert len({rewritten(each).data for each in ways}) == 1


@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG", "MPO"])
def test_a_picture_that_its_tag_turns_stays_turned(format):
    exif, flag = Image.Exif(), Image.new("RGB", (32, 16), "blue")
    exif[0x0112] = 6
    flag.paste("red", (0, 0, 16, 16))
    more = {"save_all": True, "append_images": [NOISE]} if format == "MPO" else {}
    copy = seen(saved(flag, format, exif=exif, **more))
    assert copy.size == (16, 32) and copy.getpixel((8, 2))[0] > 240 and copy.getpixel((8, 30))[2] > 240


def test_palettes_transparency_and_sixteen_bits_look_as_they_did():
    palette = NOISE.quantize(16)
    assert seen(saved(palette)).tobytes() == palette.convert("RGB").tobytes()
    clear = Image.frombytes("RGBA", (3, 1), bytes([9, 8, 7, 0, 9, 8, 7, 128, 9, 8, 7, 255]))
    assert seen(saved(clear)).tobytes() == bytes([0, 0, 0, 0, 9, 8, 7, 128, 9, 8, 7, 255])
    two = Image.frombytes("P", (2, 1), bytes([0, 1]))
    two.putpalette([9, 8, 7, 1, 2, 3])
    for format in ("PNG", "GIF"):
        assert seen(saved(two, format, transparency=0)).tobytes() == bytes([0, 0, 0, 0, 1, 2, 3, 255])
    deep = Image.fromarray(np.array([[0, 257 * 64, 65535]], np.uint16))
    assert list(seen(saved(deep)).convert("L").tobytes()) == [0, 64, 255]
    assert list(seen(saved(deep, transparency=65535)).getchannel("A").tobytes()) == [255, 255, 0]


def test_colours_are_converted_to_what_a_profile_or_a_gamma_made_of_them():
    # In this profile the first channel is blue.
    swapped = SRGB.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    assert seen(saved(Image.new("RGB", (1, 1), "red"), icc_profile=swapped)).getpixel((0, 0)) == (0, 0, 255)
    linear = with_chunk(saved(Image.new("L", (1, 1), 128)), b"gAMA", struct.pack(">I", 100_000))
    assert seen(linear).getpixel((0, 0)) == (186, 186, 186)
    assert seen(saved(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG")).getpixel((0, 0)) == (255, 0, 0)


@pytest.mark.parametrize("format", ["wav", "flac", "mp3", "ogg", "aiff"])
def test_every_format_gives_a_wav_of_the_same_samples_and_nothing_else(format):
    original = clip(440, extension=format)
    copy, (samples, rate) = rewritten(original), soundfile.read(io.BytesIO(original), dtype="float32")
    assert heard(copy)[1] == rate == 8000 and np.allclose(heard(copy)[0], samples, atol=1e-6)
    assert len(copy.data) == 44 + 4 * len(samples) and copy.data == rewritten(copy.data).data


def test_samples_beyond_full_scale_are_kept_and_a_stream_of_unknown_length_is_read():
    loud = tone(level=1.9).astype(np.float32)
    assert np.array_equal(heard(rewritten(recorded(loud, subtype="FLOAT")))[0], loud)
    whole = recorded(tone())
    streamed = whole[:4] + b"\xff" * 4 + whole[8:40] + b"\xff" * 4 + whole[44:]
    assert rewritten(streamed).data == rewritten(whole).data


def test_a_clip_is_measured_as_it_is_heard():
    # BS.1770 reads a full-scale sine of 997 Hz on one channel as -3.01.
    for samples in (tone(), np.c_[tone(), tone()], tone(0.05)):
        assert rewritten(recorded(samples)).facts["loudness"] == pytest.approx(-23.01, abs=0.15)
    late = rewritten(recorded(np.r_[np.zeros(4000), tone()])).facts
    assert (late["leading_silence"], late["seconds"]) == (pytest.approx(0.25, abs=0.001), 1.25)
    hiss = rewritten(recorded(np.random.default_rng(1).normal(0, 0.1, 16000)))
    assert 8000 <= SoundRules(sample_rate=48000).apply(hiss.data).facts["bandwidth"] < 10_500


def test_rules_level_sound_and_never_clip_it():
    rules = SoundRules(mono=True, trim_silence=True, sample_rate=16000, loudness=-26)
    stereo = np.r_[np.zeros((9000, 2)), np.c_[tone(rate=44100, level=1.5), tone(rate=44100, level=1.5)]]
    samples, rate = heard(rules.apply(rewritten(recorded(stereo, 44100, subtype="FLOAT")).data))
    assert rate == 16000 and samples.shape == (pytest.approx(16000, abs=2),)
    assert pyloudnorm.Meter(rate).integrated_loudness(samples) == pytest.approx(-26, abs=0.05)
    assert np.abs(np.fft.rfft(samples, 16000)).argmax() == 997
    click = tone(level=0.01)
    click[8000] = 0.9
    assert 0.9 < np.abs(heard(SoundRules(loudness=-10).apply(rewritten(recorded(click)).data))[0]).max() <= 1
    silent = rewritten(recorded(np.zeros(100)))
    assert rules.apply(silent.data).data == silent.data
    for seconds in (0.2, 2):
        assert len(heard(SoundRules(seconds=0.5).apply(rewritten(recorded(tone(seconds))).data))[0]) == 8000


def test_rules_level_images_to_one_size_and_length():
    wide = Image.new("RGB", (90, 30), "red")
    wide.paste("blue", (25, 0, 65, 30))
    rules = ImageRules(aspect="4:3", size=32, uncompressed=True)
    blue, noise = (rules.apply(rewritten(saved(image)).data) for image in (wide, NOISE))
    assert Image.open(io.BytesIO(blue.data)).getcolors() == [(32 * 24, (0, 0, 255))]
    assert len(blue.data) == len(noise.data)
    assert Image.open(io.BytesIO(ImageRules(size=30).apply(saved(wide)).data)).size == (30, 10)


def cut_off(data):
    return data[: len(data) * 2 // 3]


LARGER = NOISE.resize((200, 120))
VARIABLE = recorded(np.r_[np.random.default_rng(1).normal(0, 0.2, 24000), np.zeros(72000)], 24000, "MP3")
BAD = {
    "is empty": [b""],
    "is an SVG": [b'<?xml version="1.0"?>\n<!-- x -->\n<svg xmlns="x"/>', b"<svg/>"],
    "is M4A": [b"\0\0\0\x1cftypM4A \0\0\0\0", b"\xff\xf1\x50\x80"],
    "is a video": [b"\0\0\0\x18ftypisom\0\0\0\0", b"\x1aE\xdf\xa3\x01", b"RIFF\0\0\0\0AVI LIST"],
    "is a HEIC": [b"\0\0\0\x18ftypheic\0\0\0\0"],
    "is neither": [b"<html>Not found</html>", b"%!PS-Adobe-3.0 EPSF-3.0", b"just words"],
    "is an animation": [
        saved(NOISE, format, save_all=True, append_images=[NOISE.rotate(180)])
        for format in ("GIF", "PNG", "WEBP", "TIFF")
    ],
    "cut off": [
        *(cut_off(saved(LARGER, format)) for format in ("PNG", "JPEG", "WEBP", "GIF", "BMP")),
        *(cut_off(recorded(tone(3), format=format)) for format in ("WAV", "FLAC", "AIFF", "MP3", "OGG")),
    ],
    # Without its header, and joined to another: libsndfile stops early in both.
    "how long it is": [VARIABLE[VARIABLE.find(VARIABLE[:2], 100) :], VARIABLE * 2],
    "several streams": [recorded(tone(), format="OGG") + recorded(tone(), format="OGG")],
    "tags that unpack": [with_chunk(saved(NOISE), b"zTXt", b"k\0\0" + zlib.compress(bytes(2**21)))],
    "no sound": [recorded(np.zeros(0))],
    "no numbers": [
        recorded(np.array([0, np.nan]), subtype="FLOAT"),
        recorded(np.array([np.inf]), subtype="FLOAT"),
    ],
    "6 channels": [recorded(np.zeros((10, 6)))],
    "samples a second": [recorded(np.zeros(10), 100)],
}


@pytest.mark.parametrize("cause", BAD)
def test_what_cannot_be_shown_as_it_is_is_refused_with_its_cause(cause):
    for data in BAD[cause]:
        with pytest.raises(BadFile, match=cause):
            rewritten(data)


UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
from evaluations.core.content.media.named import NamedMedia
from evaluations.core.reading.sent import SentFiles

sent = SentFiles()
sent.add_zip("bombs.zip", open(sys.argv[1], "rb"))
for path in sys.argv[2:]:
    files = NamedMedia(lambda copy: "")
    files.marked(path, sent.folder_of(""), "row")
    try:
        files.store()
    except Exception as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
@pytest.mark.slow
def test_decompression_bombs_are_refused_under_a_memory_cap(tmp_path):
    def blank(side):
        rows = zlib.compress(bytes((side // 8 + 1) * side))
        header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
        return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b"")

    with soundfile.SoundFile(silence := io.BytesIO(), "w", 8000, 1, format="FLAC") as sound:
        sound.write(np.zeros(8000 * 601, np.int16))
    with zipfile.ZipFile(tmp_path / "bombs.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("169.png", blank(13_000))
        archive.writestr("256.png", blank(16_000))
        archive.writestr("long.flac", silence.getvalue())
        archive.writestr("zeros.wav", bytes(101 << 20))
        archive.writestr("bzip2.png", bytes(1 << 20), zipfile.ZIP_BZIP2)
        names = archive.namelist()
    command = [sys.executable, "-c", UNDER_A_CAP, tmp_path / "bombs.zip", *names]
    said = subprocess.run(command, capture_output=True, text=True, env={"OPENBLAS_NUM_THREADS": "1"})
    causes = ["13,000 × 13,000 pixels", "25 megapixels", "600 seconds", "100 MB", "Deflate"]
    assert not said.stderr
    assert all(cause in line for cause, line in zip(causes, said.stdout.splitlines(), strict=True))
