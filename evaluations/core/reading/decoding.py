"""Finding a text file's encoding."""

import codecs
import io
import re

from ..errors import Refused
from .problems import quoted

_CHUNK = 1 << 20
_SURE = 0.2
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a gzip archive",
    b"PK\x03\x04": "a zip archive",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format": "a database",
    b"{\\rtf": "a rich-text document",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
}
_OTHERS = ["cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "gb18030", "big5", "cp949"]
_LATIN = {"cp1252": "Windows-1252", "mac_roman": "Mac Roman", "cp850": "DOS 850", "cp1250": "Windows-1250"}
# What text in Latin letters does not hold, but another encoding turns into when it is taken for one.
_ODD = re.compile(
    r"[À-ž]{4}|[\ufffd≤≥≠≈∞√πΩ─-▓ƒˆ˜ˇ˘˙˚˝˛¸¤¦¨¯ıﬁﬂ∂∆∏∑∫◊‡‰\uf8ff]|[a-z][À-ÖØ-ÞŠŒŽŸ]|(?<![^\W\d_])Ž"
    r"|[^\W\d_][‚„†‹›¡¢£¥§©«¬±³µ¶¹¼½¾¿÷][^\W\d_]|[a-z][‚„]|†|[A-Z][À-Þ][a-z]"
)


def decoded(data: bytes, name: str) -> str:
    """A small text file, without its byte order mark."""
    return data.decode(find_encoding(data, name)[0]).lstrip("\ufeff")


def find_encoding(data: bytes, name: str) -> tuple[str, list[str]]:
    """An encoding in which all of `data` decodes, and a note where it had to be guessed."""
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise Refused(f"{name}: this is {kind}, not a text file. Save its content as UTF-8 text.")
    declared = next((codec for mark, codec in _MARKS if data.startswith(mark)), None) or _unmarked(data)
    line = _bad_line(data, declared or "utf-8")
    if line is None:
        return declared or "utf-8", []
    sample = b"\n".join(m[0] for m, _ in zip(_NON_ASCII.finditer(data), range(2000), strict=False))
    if declared or _mostly_utf8(sample):
        expected = (declared or "utf-8").upper().removesuffix("-SIG")
        raise Refused(
            f"{name}, line {line}: holds bytes that are not {expected}"
            " like the rest of the file. Retype the damaged characters there and save it as UTF-8."
        )
    codec = None if re.search(rb"[\x00-\x08]", data[:4096]) else _legacy(data, sample)
    if codec is None:
        raise Refused(
            f"{name}, line {line}: not UTF-8, and its encoding cannot be told. Save the file as UTF-8."
        )
    words = re.finditer(r"\w{0,15}([^\x00-\x7f])\w{0,15}", data[:_CHUNK].decode(codec, "ignore"))
    examples = dict.fromkeys({word[1]: quoted(word[0]) for word in words}.values())
    return codec, [
        f"{name} is not UTF-8 and was read as {_LATIN.get(codec, codec)}. "
        f"If {', '.join(list(examples)[:5]) or 'its text'} looks wrong, save the file as UTF-8."
    ]


def open_text(data: bytes, encoding: str) -> io.TextIOWrapper:
    """Decodes as it goes, so that a large file is never held twice."""
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


_NON_ASCII = re.compile(rb"[\x80-\xff][^\n]{0,200}")


def _unmarked(data: bytes) -> str | None:
    start = data[:200]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > max(len(start) // 8, 4 * min(even, odd), 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _bad_line(data: bytes, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    for start in range(0, len(data), _CHUNK):
        try:
            decoder.decode(data[start : start + _CHUNK], start + _CHUNK >= len(data))
        except UnicodeDecodeError as error:
            earlier = codecs.iterdecode(
                (data[at : at + _CHUNK] for at in range(0, start, _CHUNK)), encoding, "ignore"
            )
            return 1 + sum(text.count("\n") for text in earlier) + error.object[: error.start].count(b"\n")
    return None


def _mostly_utf8(sample: bytes) -> bool:
    text = sample.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    return len(re.findall(r"[^\x00-\x7f]", text)) - bad >= bad


def _has_latin_words(data: bytes, codec: str) -> bool:
    """In Latin script, words with an accent are still mostly plain letters."""
    words = re.findall(r"[^\W\d_]+", data.decode(codec, "replace"))
    letters = "".join(word for word in words if not word.isascii())
    return 2 * len(letters.encode("ascii", "ignore")) >= len(letters)


def _legacy(data: bytes, sample: bytes) -> str | None:
    def oddities(codec: str) -> int:
        return len(_ODD.findall(context.decode(codec, "replace")))

    context = data if len(data) <= _CHUNK else sample
    tolerated = len(re.findall(rb"[\x80-\xff]", context)) // 50
    # Detectors tell the Latin encodings apart poorly on short files, so they get only what is left.
    if re.search(rb"[\xfd\xfe\xf0]", sample) and b"\xfc" in sample and oddities("cp1252") <= tolerated:
        # Turkish passes for Icelandic, which has no ü.
        return "cp1254" if _bad_line(data, "cp1254") is None else None
    for codec in _LATIN:
        fits = oddities(codec) <= tolerated and (codec == "cp1252" or _has_latin_words(context, codec))
        if fits and _bad_line(data, codec) is None:
            return codec
    if len(re.findall("[ぁ-ん]", sample.decode("cp932", "replace"))) > 5 * tolerated + 2:
        return "cp932" if _bad_line(data, "cp932") is None else None
    from charset_normalizer import from_bytes

    for match in from_bytes(b" ".join(re.findall(rb"[\x80-\xff][^\n,;\t\"]*", sample)), cp_isolation=_OTHERS):
        if match.coherence >= _SURE and _bad_line(data, match.encoding) is None:
            return match.encoding if oddities("cp1252") > 5 * tolerated + 1 else None
    return None
